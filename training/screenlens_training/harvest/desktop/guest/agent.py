"""Runs an X session inside the sandbox, and serves JSON requests on the socket in `argv[1]`.

Debian's Python runs this script, since it has the AT-SPI bindings. It imports no project code.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

import gi
from Xlib import XK, X, Xatom, display, error
from Xlib.ext import xtest
from Xlib.protocol.event import ClientMessage
from Xlib.xobject.drawable import Window

gi.require_version("Atspi", "2.0")
from accessibility import read_windows  # noqa: E402


class Agent:
    """Each public method is a request."""

    windows: list[dict[str, Any]] | None = None

    def start(self, width: int, height: int, directory: str) -> None:
        """Start the X server, with its framebuffer in `directory`, and the window manager."""
        server = subprocess.Popen(
            [
                *("Xvfb", os.environ["DISPLAY"], "-screen", "0", f"{width}x{height}x24"),
                *("-dpi", "96", "-fbdir", directory, "-displayfd", "1", "-noreset"),
                *("-extension", "GLX", "-nocursor"),
            ],
            stdout=subprocess.PIPE,
        )
        assert server.stdout
        server.stdout.readline()
        self.display = display.Display()
        self.root = self.display.screen().root
        # The window list is cached until an event reports that a window changed.
        self.root.change_attributes(event_mask=X.SubstructureNotifyMask)
        manager = subprocess.Popen(
            ["xfwm4", "--compositor=on", "--vblank=off", "--sm-client-disable"],
            env={**os.environ, "NO_AT_BRIDGE": "1"},
        )
        while manager.poll() is None and not self._get_property(self.root, "_NET_SUPPORTED"):
            time.sleep(0.05)

    def launch(self, command: list[str], directory: str) -> None:
        """Start an application."""
        self.process = subprocess.Popen(command, cwd=directory, stdin=subprocess.DEVNULL)

    def get_exit_code(self) -> int | None:
        """Return the exit code of the last application, or None if it is running."""
        return self.process.poll()

    def read_accessibles(
        self, excluded_pids: list[int], unchanged_ids: list[str]
    ) -> list[dict[str, Any]]:
        """Return the trees of the showing top-level accessibles."""
        return list(read_windows(excluded_pids, unchanged_ids))

    def list_windows(self) -> list[dict[str, Any]]:
        """Return the mapped top-level X windows, from the bottom of the stack to the top."""
        self.display.sync()
        while self.display.pending_events():
            self.display.next_event()
            self.windows = None
        if self.windows is None:
            self.windows = self._query_windows()
        return self.windows

    def _query_windows(self) -> list[dict[str, Any]]:
        windows = []
        for frame in self.root.query_tree().children:
            with contextlib.suppress(error.XError):
                attributes = frame.get_attributes()
                if attributes.map_state != X.IsViewable or attributes.win_class == X.InputOnly:
                    continue
                box = self._get_box(frame)
                if min(box[2] - box[0], box[3] - box[1]) > 8 and min(box[2:]) > 0:
                    windows.append(self._describe_window(frame, box, attributes.override_redirect))
        return windows

    def click(self, x: int, y: int, button: int) -> None:
        """Click a mouse button at a position."""
        # GTK ignores the first motion event in a menu.
        self.move_pointer(x - 1, y)
        self.move_pointer(x, y)
        time.sleep(0.03)
        xtest.fake_input(self.display, X.ButtonPress, button)
        xtest.fake_input(self.display, X.ButtonRelease, button)

    def move_pointer(self, x: int, y: int) -> None:
        """Move the pointer to a position."""
        xtest.fake_input(self.display, X.MotionNotify, x=x, y=y)
        self.display.sync()

    def press_key(self, name: str) -> None:
        """Press and release the key with the keysym `name`."""
        keycode = self.display.keysym_to_keycode(XK.string_to_keysym(name))
        xtest.fake_input(self.display, X.KeyPress, keycode)
        xtest.fake_input(self.display, X.KeyRelease, keycode)

    def close_window(self, window_id: int) -> None:
        """Ask a window to close."""
        self._send_message(window_id, "_NET_CLOSE_WINDOW", [0, 2])

    def place_window(self, window_id: int, box: list[int] | None) -> None:
        """Move and resize a window to `box`, or maximise it if `box` is None."""
        atoms = [self.display.get_atom(f"_NET_WM_STATE_MAXIMIZED_{a}") for a in ("VERT", "HORZ")]
        self._send_message(window_id, "_NET_WM_STATE", [int(box is None), *atoms, 2])
        if box:
            geometry = [box[0], box[1], box[2] - box[0], box[3] - box[1]]
            self._send_message(window_id, "_NET_MOVERESIZE_WINDOW", [0x2F01, *geometry])

    def reserve_edges(self, window_id: int, insets: list[int]) -> None:
        """Keep other windows out of the left, right, top and bottom `insets` of the screen."""
        window = self.display.create_resource_object("window", window_id)
        _, _, width, height = self._get_box(self.root)
        strut = [*insets, *[0, height - 1] * 2, *[0, width - 1] * 2]
        atom = self.display.get_atom("_NET_WM_STRUT_PARTIAL")
        window.change_property(atom, Xatom.CARDINAL, 32, strut)

    def _send_message(self, window_id: int, name: str, values: list[int]) -> None:
        data = (32, [*values, 0, 0, 0, 0][:5])
        message = ClientMessage(
            window=window_id, client_type=self.display.get_atom(name), data=data
        )
        self.root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)

    def _get_property(self, window: Window, name: str) -> list[int]:
        reply = window.get_full_property(self.display.get_atom(name), X.AnyPropertyType)
        return list(reply.value) if reply else []

    def _get_box(self, window: Window, origin: Sequence[int] = (0, 0)) -> list[int]:
        geometry = window.get_geometry()
        left, top = origin[0] + geometry.x, origin[1] + geometry.y
        return [left, top, left + geometry.width, top + geometry.height]

    def _describe_window(
        self, frame: Window, box: list[int], is_override_redirect: int
    ) -> dict[str, Any]:
        client, client_box, decoration_boxes = frame, box, []
        for child in frame.query_tree().children:
            if child.get_attributes().map_state != X.IsViewable:
                continue
            if self._get_property(child, "WM_STATE"):
                client, client_box = child, self._get_box(child, box)
            else:
                decoration_boxes.append(self._get_box(child, box))
        # A window that draws its own decorations includes its shadow.
        left, right, top, bottom = self._get_property(client, "_GTK_FRAME_EXTENTS") or [0] * 4
        types = self._get_property(client, "_NET_WM_WINDOW_TYPE")
        return {
            "id": client.id,
            "pid": (self._get_property(client, "_NET_WM_PID") or [0])[0],
            "type": self.display.get_atom_name(types[0]).split("TYPE_")[-1] if types else "NORMAL",
            "is_popup": bool(is_override_redirect) and client is frame,
            "box": [box[0] + left, box[1] + top, box[2] - right, box[3] - bottom],
            "client_box": client_box,
            "decoration_boxes": [] if client is frame else decoration_boxes,
        }


def main() -> None:
    agent = Agent()
    with socket.socket(fileno=int(sys.argv[1])).makefile("rw") as stream:
        for line in stream:
            method, arguments = json.loads(line)
            result = getattr(agent, method)(*arguments)
            agent.display.sync()
            print(json.dumps(result), file=stream, flush=True)


if __name__ == "__main__":
    main()
