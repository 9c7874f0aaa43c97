"""Drives an application through its menus, dialogs and tabs, and captures labelled screens."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screenlens_services.core.boxes import PixelBox
from screenlens_training.harvest.desktop.labels import IncompleteTreeError, label_windows
from screenlens_training.harvest.desktop.layers import assign_trees
from screenlens_training.harvest.desktop.session import (
    GUEST_DIRECTORY,
    GUEST_HOME,
    GUEST_PYTHON,
    Session,
    SessionError,
)
from screenlens_training.harvest.desktop.snapshot import Tree, Window, parse_tree, parse_window
from screenlens_training.labels.element_trees import ElementNode

_START_TIMEOUT_S = 90
_MAX_STEPS_PER_SCREEN = 2
_SHADOW_WIDTH = 40
_REPAINT_DELAY_S = 0.15
_EXCLUDED_NAMES = re.compile(
    r"quit|exit|close|delete|remove|trash|print|help|manual|handbook|documentation|online|web"
    r"|http|bug|donate|report|update|translate|full ?screen|minimi[sz]e|maximi[sz]e|restore|window"
    r"|^save$|^ok$|cancel|terminal|run|execute|build|kill|terminate|stop|send|menu ?bar|detach"
    r"|contents|homepage|faq|tutorial|what's this|pick|screenshot|presentation|font size|zoom",
    re.IGNORECASE,
)
_DIALOG_NAMES = re.compile(r"\.\.\.|…|properties", re.IGNORECASE)
_SETTINGS_NAMES = re.compile(r"preferences|options|settings|configure|format|^edit$|^tools$", re.I)
_WEIGHTS = {
    "menu_item": 12.0,
    "tab": 8.0,
    "list_item": 2.0,
    "dropdown": 1.5,
    "icon_button": 2.0,
    "button": 1.0,
    "icon_text_button": 1.0,
    "checkbox": 0.7,
    "radio_button": 0.7,
    "switch": 0.7,
    "table_cell": 0.5,
    "text_area": 0.7,
    "input_field": 0.3,
}
"""The probability weight of each kind, which its elements in a window share."""


@dataclass(frozen=True)
class Capture:
    """A screen, as a BGRX array, with its X windows, and their trees and elements by window ID."""

    pixels: NDArray[np.uint8]
    windows: Sequence[Window]
    trees: dict[int, Tree]
    elements: dict[int, list[ElementNode]]


def _crop_half_size(mask: NDArray[np.bool_], box: PixelBox) -> NDArray[np.bool_]:
    left, top, right, bottom = (max(0, edge // 2) for edge in box)
    return mask[top:bottom, left:right]


class Explorer:
    """Launches applications in a session, and explores the one that was launched last."""

    def __init__(self, session: Session, rng: random.Random, click_counts: Counter[str]) -> None:
        """`click_counts` is updated, so that an application's sessions prefer unvisited targets."""
        self._session = session
        self._rng = rng
        self._click_counts = click_counts
        self._background_trees: list[Tree] = []
        self._background_pids: set[int] = set()
        self._dialog_steps = 0
        self._previous: Capture | None = None

    def launch_shell(self) -> None:
        """Start the wallpaper, the top bar and the dock."""
        script = f"{GUEST_DIRECTORY}/guest/shell.py"
        self.launch([GUEST_PYTHON, script, str(self._rng.random())], window_count=3)
        height = self._session.theme.size[1]
        for window in self._list_windows():
            box = window.box
            if window.type != "DOCK":
                continue
            if box.height > box.width:
                insets = [box.right, 0, 0, 0]
            else:
                insets = [0, 0, box.bottom, 0] if box.top == 0 else [0, 0, 0, height - box.top]
            self._session.call("reserve_edges", window.id, insets)

    def launch(
        self, command: Sequence[str], directory: str = GUEST_HOME, window_count: int = 1
    ) -> None:
        """Start `command` in `directory`, and wait until it shows `window_count` windows.

        Raises:
            SessionError: It fails, or shows no window within the timeout.
        """
        # Earlier applications get no more input, so their trees are read only once.
        if windows := self._list_windows():
            self._session.wait_until_stable()
            self._background_trees += self._read_trees()
            self._background_pids |= {window.pid for window in windows}
        self._session.call("launch", list(command), directory)
        deadline = time.monotonic() + _START_TIMEOUT_S
        while sum(not window.is_popup for window in self._list_foreground()) < window_count:
            if exit_code := self._session.call("get_exit_code"):
                raise SessionError(
                    f"{command[0]} exited with code {exit_code}: {self._session.read_log_tail()}"
                )
            if time.monotonic() > deadline:
                raise SessionError(
                    f"{command[0]} showed no window within {_START_TIMEOUT_S} s: "
                    + self._session.read_log_tail()
                )
            time.sleep(0.2)
        self._session.wait_until_stable(0.5)

    def place_main_window(self, maximise: bool = False, resize: bool = False) -> None:
        """Maximise the application's largest window, or move it and optionally resize it."""
        windows = [window for window in self._list_foreground() if window.type == "NORMAL"]
        if not windows:
            return
        window = max(windows, key=lambda window: window.box.area)
        width, height = self._session.theme.size
        box = None
        if not maximise:
            size = [window.client_box.width, window.client_box.height]
            if resize:
                size = [round(side * self._rng.uniform(0.55, 0.85)) for side in (width, height)]
            left = round(max(0, width - size[0]) * self._rng.uniform(0.2, 0.95))
            top = height // 25 + round(max(0, 0.88 * height - size[1]) * self._rng.random())
            box = [left, top, left + size[0], top + size[1]]
        self._session.call("place_window", window.id, box)

    def explore(self, screen_count: int) -> Iterator[Capture]:
        """Yield up to `screen_count` distinct screens. Stop early if the application exits."""
        signatures: set[int] = set()
        # A starting application can look stable before its first paint. A read waits for its loop.
        self._read_trees()
        self._session.wait_until_stable(0.6)
        for _ in range(screen_count * _MAX_STEPS_PER_SCREEN):
            pixels = self._session.wait_until_stable(0.36)
            windows, foreground = self._list_windows(), self._list_foreground()
            if not foreground:
                return
            try:
                capture = self._capture(pixels, windows)
            except IncompleteTreeError:
                self._previous = None
                self._dismiss(foreground)
                continue
            time.sleep(_REPAINT_DELAY_S)
            if self._session.has_changed_since(pixels):
                self._previous = None
                continue
            self._previous = capture
            top = next((w for w in reversed(foreground) if w.type != "TOOLTIP"), foreground[0])
            nodes = [node for root in capture.elements.get(top.id, ()) for node in root.walk()]
            targets = [node for node in nodes if "interactive" in node.states]
            signature = hash(tuple((node.box, node.states) for node in targets))
            # Every path to a dialog passes through a menu, so some menus are skipped.
            is_skipped = top.is_menu and self._rng.random() < 0.15
            if targets and signature not in signatures and not is_skipped:
                signatures.add(signature)
                yield capture
                if len(signatures) == screen_count:
                    return
            self._act(foreground, top, nodes)

    def _list_windows(self) -> list[Window]:
        return [parse_window(record) for record in self._session.call("list_windows")]

    def _list_foreground(self) -> list[Window]:
        return [w for w in self._list_windows() if w.pid not in self._background_pids]

    def _read_trees(self, unchanged_ids: Sequence[str] = ()) -> list[Tree]:
        records = self._session.call("read_accessibles", list(self._background_pids), unchanged_ids)
        return [parse_tree(record) for record in records]

    def _capture(self, pixels: NDArray[np.uint8], windows: Sequence[Window]) -> Capture:
        theme = self._session.theme
        foreground_trees = self._read_trees(self._find_unchanged_trees(pixels, windows))
        trees = assign_trees(windows, [*self._background_trees, *foreground_trees], theme.scale)
        return Capture(pixels, windows, trees, label_windows(pixels[..., 1], windows, trees, theme))

    def _find_unchanged_trees(
        self, pixels: NDArray[np.uint8], windows: Sequence[Window]
    ) -> list[str]:
        """Return the tree IDs of the windows whose uncovered pixels equal the last capture's."""
        if self._previous is None:
            return []
        is_changed = pixels[::2, ::2, 1] != self._previous.pixels[::2, ::2, 1]
        tree_ids = []
        for window in (w for w in reversed(windows) if w.pid not in self._background_pids):
            tree = self._previous.trees.get(window.id)
            is_stationary = window in self._previous.windows and not window.is_popup
            if tree and is_stationary and not _crop_half_size(is_changed, window.box).any():
                tree_ids.append(tree.id)
            margin = _SHADOW_WIDTH * self._session.theme.scale
            _crop_half_size(is_changed, window.box.expand(margin, margin))[:] = False
        return tree_ids

    def _dismiss(self, windows: Sequence[Window]) -> None:
        """Close the top menu or dialog."""
        foreground = [window for window in windows if window.type != "TOOLTIP"]
        self._dialog_steps = 0
        if len(foreground) > 1 and not foreground[-1].is_popup:
            self._session.call("close_window", foreground[-1].id)
        else:
            self._session.call("move_pointer", 0, 0)
            self._session.call("press_key", "Escape")

    def _act(self, foreground: Sequence[Window], top: Window, nodes: Sequence[ElementNode]) -> None:
        popovers = [node for node in nodes[1:] if node.kind == "popup"]
        is_menu = top.is_menu or bool(popovers)
        is_dialog = not is_menu and top != foreground[0]
        targets = [
            node
            for node in (popovers[-1].walk() if popovers else nodes)
            if "interactive" in node.states
            and node.kind in _WEIGHTS
            and not {"disabled", "selected"} & set(node.states)
            and not _EXCLUDED_NAMES.search(node.name)
            # The window manager's buttons are outside the client area.
            and node.box[1] >= top.client_box.top
        ]
        if is_dialog:
            self._dialog_steps += 1
            page_count = sum(node.kind in ("tab", "list_item") for node in targets)
            if self._dialog_steps > min(page_count, 6):
                targets = []
        if not targets:
            self._dismiss(foreground)
            return
        if not is_menu and not is_dialog and self._rng.random() < 0.08:
            self.place_main_window(maximise=self._rng.random() < 0.5, resize=True)
            return
        target = self._choose_target(targets, is_menu)
        has_context_menu = target.kind in ("text_area", "input_field", "table_cell", "list_item")
        # Qt does not expose most context menus.
        is_gtk = self._previous is not None and self._previous.trees[top.id].toolkit != "qt"
        allows_right_click = is_gtk and not is_dialog
        is_right_click = has_context_menu and allows_right_click and self._rng.random() < 0.5
        left, upper, right, lower = target.box
        x = left + min((right - left) / 2, 70 * self._session.theme.scale)
        self._session.call("click", int(x), int(upper + lower) // 2, 3 if is_right_click else 1)
        if target.kind == "menu_item" or target.kind.endswith("button") or is_right_click:
            opens_dialog = _DIALOG_NAMES.search(target.name) or _SETTINGS_NAMES.search(target.name)
            self._wait_for_new_window(foreground, 2 if opens_dialog else 0.3)

    def _choose_target(self, targets: Sequence[ElementNode], is_menu: bool) -> ElementNode:
        kind_counts = Counter(node.kind for node in targets)
        keys = [f"{node.kind} {node.name or node.box}" for node in targets]
        weights = []
        for node, key in zip(targets, keys, strict=True):
            weight = _WEIGHTS[node.kind] / kind_counts[node.kind]
            weight *= 6 if is_menu and _DIALOG_NAMES.search(node.name) else 1
            weight *= (15 if is_menu else 2) if _SETTINGS_NAMES.search(node.name) else 1
            weights.append(weight / (1 + self._click_counts[key]))
        index = self._rng.choices(range(len(targets)), weights)[0]
        self._click_counts[keys[index]] += 1
        return targets[index]

    def _wait_for_new_window(self, foreground: Sequence[Window], timeout_s: float) -> None:
        known_ids, deadline = {window.id for window in foreground}, time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            time.sleep(0.15)
            if {window.id for window in self._list_foreground()} - known_ids:
                return
