"""A window of random GTK forms, which are regenerated in another theme on each tab change.

Real applications show few sliders, spin buttons, radio buttons and switches.
"""

import random
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk  # noqa: E402

WORDS = (
    *("Opacity", "Size", "Angle", "Spacing", "Volume", "Brightness", "Contrast", "Hue", "Radius"),
    *(
        "Threshold",
        "Width",
        "Height",
        "Margin",
        "Speed",
        "Delay",
        "Quality",
        "Red",
        "Green",
        "Gain",
    ),
    *("Automatic", "Custom", "Default", "Left", "Right", "Portrait", "Linear", "None", "Preview"),
    *("Show grid", "Keep ratio", "Smooth edges", "Night mode", "Notifications", "Line numbers"),
)
PAGE_NAMES = ("General", "View", "Colours", "Layout", "Audio", "Input", "Advanced", "Filters")

LIGHT_THEMES = ("Adwaita", "Yaru", "Yaru-blue", "Arc", "Numix", "Breeze", "Greybird", "Materia")
DARK_THEMES = ("Adwaita-dark", "Yaru-dark", "Arc-Dark", "Breeze-Dark", "Greybird-dark")

settings = Gtk.Settings.get_default()
# The session's settings are sampled from the harvest's seed.
rng = random.Random(Path("~/.config/gtk-3.0/settings.ini").expanduser().read_text())
themes = DARK_THEMES if "dark" in settings.props.gtk_theme_name.lower().split("-") else LIGHT_THEMES


def create_box(
    children: list[Gtk.Widget],
    orientation: Gtk.Orientation = Gtk.Orientation.HORIZONTAL,
    spacing: int = 6,
) -> Gtk.Widget:
    box = Gtk.Box(orientation=orientation, spacing=spacing)
    for child in children:
        box.add(child)
    return box


def create_adjustment() -> Gtk.Adjustment:
    upper = rng.choice((10, 100, 255, 360))
    return Gtk.Adjustment(value=rng.uniform(0, upper), upper=upper, step_increment=1)


def create_slider(width: int, has_spin_button: bool, has_value: bool) -> Gtk.Widget:
    adjustment = create_adjustment()
    slider = Gtk.Scale(
        adjustment=adjustment, draw_value=has_value, hexpand=True, width_request=width
    )
    spin_button = Gtk.SpinButton(adjustment=adjustment, valign=Gtk.Align.CENTER)
    return create_box([slider, spin_button] if has_spin_button else [slider])


def create_radio_buttons(orientation: Gtk.Orientation) -> Gtk.Widget:
    buttons = [Gtk.RadioButton(label=word) for word in rng.sample(WORDS, rng.randint(2, 3))]
    for button in buttons[1:]:
        button.join_group(buttons[0])
    rng.choice(buttons).set_active(True)
    return create_box(buttons, orientation, 2)


def create_dropdown() -> Gtk.Widget:
    dropdown = Gtk.ComboBoxText(has_entry=rng.random() < 0.2)
    for word in rng.sample(WORDS, 5):
        dropdown.append_text(word)
    dropdown.set_active(0)
    return dropdown


def create_section() -> Gtk.Widget:
    """Return a titled grid of rows, most of which have the same type of control."""
    slider_width, has_spin_button = rng.randint(90, 220), rng.random() < 0.6
    has_value = not has_spin_button and rng.random() < 0.4
    factories = (
        *[lambda: create_slider(slider_width, has_spin_button, has_value)] * 2,
        lambda: Gtk.SpinButton(adjustment=create_adjustment(), digits=rng.randint(0, 2)),
        lambda: Gtk.Switch(
            active=rng.random() < 0.5, halign=Gtk.Align.END, valign=Gtk.Align.CENTER
        ),
        lambda: create_radio_buttons(rng.choice((0, 1))),
        lambda: Gtk.CheckButton(label=rng.choice(WORDS), active=rng.random() < 0.5),
        lambda: Gtk.Entry(text=rng.choice(("", "", "ff8800", "12.5 mm", *WORDS[:4]))),
        create_dropdown,
    )
    main_factory, has_radio_captions = rng.choice(factories), rng.random() < 0.15
    grid = Gtk.Grid(row_spacing=rng.randint(1, 8), column_spacing=10, margin=8)
    suffix, radio_group = rng.choice(("", ":")), None
    for row, word in enumerate(rng.sample(WORDS, rng.randint(2, 5))):
        caption = Gtk.Label(label=word + suffix, xalign=0)
        if has_radio_captions:
            caption = radio_group = Gtk.RadioButton(label=word, group=radio_group)
        control = (main_factory if rng.random() < 0.65 else rng.choice(factories))()
        control.set_sensitive(rng.random() > 0.1)
        grid.attach(caption, 0, row, 1, 1)
        grid.attach(control, 1, row, 1, 1)
    return Gtk.Frame(label=rng.choice(PAGE_NAMES), child=grid, shadow_type=rng.choice((0, 3)))


def create_toolbar() -> Gtk.Widget:
    icons = sorted(Gtk.IconTheme.get_default().list_icons("Actions"))
    toolbar = Gtk.Toolbar(show_arrow=False)
    toolbar.set_icon_size(rng.choice((Gtk.IconSize.SMALL_TOOLBAR, Gtk.IconSize.LARGE_TOOLBAR)))
    for icon in rng.sample(icons, min(len(icons), rng.randint(8, 18))):
        name = icon.removesuffix(".symbolic").removesuffix("-symbolic").replace("-", " ")
        toolbar.add(Gtk.ToolButton(icon_name=icon, label=name, sensitive=rng.random() > 0.1))
        if rng.random() < 0.15:
            toolbar.add(Gtk.SeparatorToolItem())
    return toolbar


def fill_page(_notebook: Gtk.Notebook, page: Gtk.ScrolledWindow, _index: int) -> None:
    settings.props.gtk_theme_name = rng.choice(themes)
    for child in page.get_children():
        child.destroy()
    vertical = Gtk.Orientation.VERTICAL
    columns = [
        create_box([create_section() for _ in range(rng.randint(2, 3))], vertical)
        for _ in range(rng.randint(2, 3))
    ]
    for column in columns:
        column.set_hexpand(False)
    page.add(create_box([create_toolbar(), create_box(columns, spacing=14)], vertical))
    page.show_all()


def main() -> None:
    notebook = Gtk.Notebook(tab_pos=rng.choice((Gtk.PositionType.TOP, Gtk.PositionType.LEFT)))
    notebook.connect("switch-page", fill_page)
    for name in PAGE_NAMES:
        notebook.append_page(Gtk.ScrolledWindow(), Gtk.Label(label=name))
    Gtk.Window(title="Settings", child=notebook, default_width=1000, default_height=600).show_all()
    Gtk.main()


if __name__ == "__main__":
    main()
