"""The catalogue of desktop applications. File arguments are those of `documents.py`."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from screenlens_training.harvest.desktop.session import GUEST_DIRECTORY, GUEST_PYTHON


@dataclass(frozen=True)
class Application:
    """An application to harvest.

    Attributes:
        name: The source's name.
        command: The command line.
        packages: The Debian packages that it needs.
        screen_count: The number of screens to harvest.
        held_out: Whether it is left out of training.
        purpose: What its screens are for, or empty.
        is_resizable: False if its main window is meant to keep its initial size.
        working_directory: Where it runs. None is the temporary home, with the sample documents.
    """

    name: str
    command: tuple[str, ...]
    packages: tuple[str, ...] = ()
    screen_count: int = 50
    held_out: bool = False
    purpose: str = ""
    is_resizable: bool = True
    working_directory: Path | None = None


def _define(
    command_line: str,
    screen_count: int,
    purpose: str = "",
    package: str = "",
    held_out: bool = False,
    is_resizable: bool = True,
) -> Application:
    command = tuple(shlex.split(command_line))
    packages = (package or command[0],)
    return Application(command[0], command, packages, screen_count, held_out, purpose, is_resizable)


APPLICATIONS = (
    Application("gtk-forms", (GUEST_PYTHON, f"{GUEST_DIRECTORY}/guest/forms.py"), (), 100),
    _define("gtk3-widget-factory", 30, package="gtk-3-examples"),
    _define("geany wrap.py index.html notes.txt", 90, "editor"),
    _define("abiword report.txt", 90, "editor"),
    _define("gnumeric sales.csv", 90, "table"),
    _define("inkscape drawing.svg", 80, "editor"),
    _define("kate wrap.py index.html notes.txt", 70, "editor"),
    _define("okular manual.pdf", 50),
    _define("sqlitebrowser --table orders sales.db", 70, "table"),
    _define("qbittorrent", 60),
    _define("thunar", 50, "files"),
    _define("pcmanfm-qt", 50, "files"),
    _define("mousepad notes.txt wrap.py", 40, "editor"),
    _define("featherpad wrap.py notes.txt", 50, "editor"),
    _define("gedit notes.txt wrap.py", 40, "editor"),
    _define("meld wrap.py wrap_old.py", 30, "editor"),
    _define("xournalpp manual.pdf", 60, "editor"),
    _define("kolourpaint gradient.png", 40, "editor"),
    _define("file-roller backup.zip", 20, "files"),
    _define("galculator", 30, is_resizable=False),
    _define("kcalc", 20, is_resizable=False),
    _define("qalculate-gtk", 40, is_resizable=False),
    _define("xfwm4-settings", 20, "settings", "xfwm4", is_resizable=False),
    _define("xfwm4-tweaks-settings", 20, "settings", "xfwm4", is_resizable=False),
    _define("xfce4-mouse-settings", 10, "settings", "xfce4-settings", is_resizable=False),
    _define("bluefish index.html", 20, "editor", held_out=True),
    _define("transmission-gtk", 20, held_out=True),
    _define("homebank", 20, held_out=True),
    _define("keepassxc", 20, held_out=True),
    _define("dolphin", 20, "files", held_out=True),
)

BACKGROUND_APPLICATIONS = tuple(
    application
    for application in APPLICATIONS
    if application.name in ("thunar", "mousepad", "featherpad", "galculator", "file-roller")
)
"""Applications that start quickly, which are shown behind those that are not held out."""
