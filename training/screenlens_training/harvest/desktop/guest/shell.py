"""A desktop shell: a wallpaper with icons, a top bar and a dock. `argv[1]` is its random seed."""

import random
import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, GdkPixbuf, Gtk  # noqa: E402

LAUNCHER_ICONS = (
    *("system-file-manager", "utilities-terminal", "accessories-text-editor", "web-browser"),
    *("accessories-calculator", "preferences-system", "help-browser", "internet-mail"),
    *("system-software-install", "x-office-calendar", "x-office-spreadsheet", "user-trash"),
    *("x-office-document", "x-office-presentation", "multimedia-player", "applications-games"),
    *("applications-graphics", "utilities-system-monitor", "camera-photo", "user-home"),
)
TRAY_ICONS = (
    *("network-wireless", "audio-volume-high", "battery-good", "system-shutdown", "edit-find"),
    *("bluetooth-active", "mail-unread", "input-keyboard"),
)
FILE_ICONS = {
    "Home": "user-home",
    "Projects": "folder",
    "notes.txt": "text-x-generic",
    "Budget.ods": "x-office-spreadsheet",
    "photo.png": "image-x-generic",
    "Trash": "user-trash",
}
CSS = """
.shell {{ background: {background}; }}
.shell button, .files button {{ background: none; border: none; box-shadow: none; min-height: 0; }}
.shell button {{ color: {foreground}; padding: 3px 7px; text-shadow: none; }}
.files button {{ color: white; text-shadow: 0 1px 2px black; }}
.floating {{ border-radius: 16px; }}
"""


def create_button(icon: str = "", size: int = 16, label: str | None = None) -> Gtk.Widget:
    button = Gtk.Button(label=label, can_focus=False, always_show_image=True)
    if icon:
        button.set_image(Gtk.Image(icon_name=icon, pixel_size=size))
        button.set_image_position(Gtk.PositionType.TOP)
    if not label:
        button.get_accessible().set_name(icon.removesuffix("-symbolic").replace("-", " "))
    return button


def show_window(
    content: Gtk.Widget,
    type_hint: Gdk.WindowTypeHint,
    position: tuple[int, int],
    size: tuple[int, int],
    css_classes: list[str],
) -> None:
    window = Gtk.Window(type_hint=type_hint, decorated=False, child=content)
    if type_hint == Gdk.WindowTypeHint.DOCK:
        window.set_visual(window.get_screen().get_rgba_visual())
    for name in css_classes:
        window.get_style_context().add_class(name)
    window.set_size_request(*size)
    window.move(*position)
    window.show_all()


def show_wallpaper(rng: random.Random, width: int, height: int) -> None:
    layout = Gtk.Fixed()
    if paths := sorted(Path("/usr/share/backgrounds").rglob("*.jpg")):
        pixbuf = GdkPixbuf.Pixbuf.new_from_file_at_scale(
            str(rng.choice(paths)), width, height, False
        )
        layout.put(Gtk.Image(pixbuf=pixbuf), 0, 0)
    left = rng.choice((90, width - 120))
    for index, name in enumerate(rng.sample(list(FILE_ICONS), rng.randint(0, 5))):
        layout.put(create_button(FILE_ICONS[name], 48, name), left, 50 + 100 * index)
    show_window(layout, Gdk.WindowTypeHint.DESKTOP, (0, 0), (width, height), ["files"])


def show_top_bar(rng: random.Random, width: int) -> None:
    bar = Gtk.Box()
    for label in rng.choice((["Activities"], ["Applications", "Places"], ["Menu"])):
        bar.pack_start(create_button(label=label), False, False, 0)
    for icon in rng.sample(TRAY_ICONS, rng.randint(2, 5)):
        bar.pack_end(create_button(f"{icon}-symbolic"), False, False, 0)
    month = rng.choice(("Jan", "Mar", "Jun", "Oct"))
    clock = f"{month} {rng.randint(1, 28)}  {rng.randint(0, 23):02}:{rng.randint(0, 59):02}"
    bar.set_center_widget(create_button(label=clock))
    show_window(bar, Gdk.WindowTypeHint.DOCK, (0, 0), (width, 27), ["shell"])


def show_dock(rng: random.Random, width: int, height: int) -> None:
    size = rng.choice((24, 32, 48, 48))
    edge = rng.choice(("left", "left", "bottom", "floating"))
    dock = Gtk.Box(orientation=int(edge == "left"), homogeneous=edge == "floating", spacing=4)
    theme = Gtk.IconTheme.get_default()
    icons = [icon for icon in LAUNCHER_ICONS if theme.has_icon(icon)]
    icons = rng.sample(icons, min(len(icons), rng.randint(5, 11)))
    for icon in icons:
        dock.pack_start(create_button(icon, size), False, False, 2)
    thickness, length = size + 14, len(icons) * (size + 22)
    position, dimensions = {
        "left": ((0, 27), (thickness, height - 27)),
        "bottom": ((0, height - thickness), (width, thickness)),
        "floating": (((width - length) // 2, height - thickness - 6), (length, thickness)),
    }[edge]
    show_window(dock, Gdk.WindowTypeHint.DOCK, position, dimensions, ["shell", edge])


def main() -> None:
    rng = random.Random(sys.argv[1])
    background, foreground = rng.choice(
        (
            *(("#131313", "#f2f2f2"), ("rgba(30, 20, 35, 0.8)", "white"), ("#2f343f", "#d3dae3")),
            *(("rgba(240, 240, 245, 0.8)", "#222"), ("#eff0f1", "#232629")),
        )
    )
    provider = Gtk.CssProvider()
    provider.load_from_data(CSS.format(background=background, foreground=foreground).encode())
    Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), provider, 800)
    area = Gdk.Display.get_default().get_monitor(0).get_geometry()
    show_wallpaper(rng, area.width, area.height)
    show_top_bar(rng, area.width)
    show_dock(rng, area.width, area.height)
    Gtk.main()


if __name__ == "__main__":
    main()
