"""The desktop harvest: labels from constructed snapshots, and one real session under Xvfb."""

import shutil

import numpy as np
import pytest
from PIL import Image

from screenlens.common.errors import InvalidInput, Unusable
from screenlens_services.core.boxes import PixelBox
from screenlens_services.core.kinds import AUXILIARY_CLASSES, KINDS
from screenlens_training.harvest.desktop import labels
from screenlens_training.harvest.desktop.applications import (
    APPLICATIONS,
    BACKGROUND_APPLICATIONS,
    Application,
)
from screenlens_training.harvest.desktop.harvester import (
    check_packages,
    define_application,
    harvest_application,
)
from screenlens_training.harvest.desktop.layers import assign_trees
from screenlens_training.harvest.desktop.snapshot import Accessible, Tree, Window
from screenlens_training.harvest.desktop.themes import Theme
from screenlens_training.labels.element_trees import read_screens

MAIN_BOX = (0, 0, 600, 400)


@pytest.fixture
def fixed_text_width(monkeypatch):
    """Makes the labels independent of the installed fonts."""
    monkeypatch.setattr(labels, "measure_text_width", lambda text, *_: 7 * len(text))


def create_node(role, box, *children, name="", states=("sensitive",)):
    return Accessible(role, PixelBox(*box), frozenset(("showing", *states)), name, "", children)


def create_window(window_id, box, is_popup=False):
    return Window(window_id, 1, "NORMAL", is_popup, PixelBox(*box), PixelBox(*box))


def create_screen(*content_boxes):
    """Return a white screen with a checkerboard in each box."""
    grey = np.full((400, 600), 255, np.uint8)
    for left, top, right, bottom in content_boxes:
        grey[top:bottom, left:right] = np.indices((bottom - top, right - left)).sum(0) % 2 * 255
    return grey


def get_controls(grey, *roots, windows=None, toolkit="gtk", scale=1):
    """Return (kind, box, other states...) for each interactive element."""
    windows = windows or [create_window(1, MAIN_BOX)]
    trees = [Tree(str(index), 1, toolkit, root) for index, root in enumerate(roots)]
    theme = Theme((600, 400), scale, False, "", "", "", "", "Inter", 10, False)
    elements = labels.label_windows(grey, windows, assign_trees(windows, trees, scale), theme)
    return [
        (node.kind, tuple(node.box), *node.states[1:])
        for window_elements in elements.values()
        for element in window_elements
        for node in element.walk()
        if "interactive" in node.states
    ]


@pytest.mark.usefixtures("fixed_text_width")
@pytest.mark.parametrize(
    ("role", "name", "content_box", "expected_kind"),
    [
        ("push button", "Cancel", (39, 20, 81, 31), "button"),
        ("push button", "Cancel", (28, 18, 92, 34), "icon_text_button"),
        ("push button", "Open a file", (52, 18, 68, 34), "icon_button"),
        ("radio button", "Page 1", (39, 20, 81, 31), "button"),
        ("radio button", "Page 1", (16, 18, 80, 34), "radio_button"),
    ],
)
def test_button_kind_follows_the_pixels(role, name, content_box, expected_kind):
    root = create_node("frame", MAIN_BOX, create_node(role, (10, 10, 110, 42), name=name))
    assert [kind for kind, _ in get_controls(create_screen(content_box), root)] == [expected_kind]


def test_checkbox_ends_at_its_caption_and_has_states():
    checkbox = create_node("check box", (10, 10, 590, 32), name="Wrap", states=["checked"])
    assert get_controls(
        create_screen((12, 14, 70, 28)), create_node("frame", MAIN_BOX, checkbox)
    ) == [("checkbox", (11, 12, 71, 30), "checked", "disabled")]


def test_unpainted_button_is_omitted():
    root = create_node("frame", MAIN_BOX, create_node("push button", (10, 10, 50, 40)))
    assert get_controls(create_screen(), root) == []


def test_controls_are_clipped_by_scroll_panes_and_higher_windows():
    fields = [create_node("spin button", (10, top, 110, top + 30)) for top in (10, 80, 150)]
    covered_slider = create_node("slider", (320, 20, 420, 40))
    pane = create_node("scroll pane", (0, 0, 200, 100), *fields)
    dialog_box = (90, 0, 500, 60)
    roots = create_node("frame", MAIN_BOX, pane, covered_slider), create_node("dialog", dialog_box)
    windows = [create_window(1, MAIN_BOX), create_window(2, dialog_box)]
    assert get_controls(create_screen(), *roots, windows=windows) == [
        ("stepper", (10, 10, 90, 40)),
        ("stepper", (10, 80, 110, 100)),
    ]


def test_open_menu_is_labelled_in_its_own_window():
    item = create_node("check menu item", (0, 30, 150, 55), states=["sensitive", "checked"])
    menu = create_node("menu", (0, 0, 40, 26), item, states=["sensitive", "selected"])
    covered_field = create_node("combo box", (10, 30, 100, 55))
    root = create_node(
        "frame", MAIN_BOX, create_node("menu bar", (0, 0, 600, 26), menu), covered_field
    )
    windows = [create_window(1, MAIN_BOX), create_window(2, (0, 26, 150, 59), is_popup=True)]
    assert get_controls(create_screen((8, 8, 32, 20), (8, 36, 80, 48)), root, windows=windows) == [
        ("menu_item", (0, 0, 40, 26), "selected"),
        ("menu_item", (0, 30, 150, 55), "checked"),
    ]


def test_window_without_a_tree_rejects_the_screen():
    windows = [create_window(1, MAIN_BOX), create_window(2, (50, 50, 200, 200), is_popup=True)]
    with pytest.raises(labels.IncompleteTreeError):
        get_controls(create_screen(), create_node("frame", MAIN_BOX), windows=windows)


def test_logical_coordinates_are_scaled():
    root = create_node("frame", (0, 0, 300, 200), create_node("slider", (10, 10, 110, 30)))
    assert get_controls(create_screen(), root, scale=2) == [("slider", (20, 20, 220, 60))]


@pytest.mark.parametrize(
    ("toolkit", "expected"),
    [
        ("gtk", [("list_item", (0, 0, 200, 24))]),
        ("qt", [("table_cell", (0, 0, 100, 24)), ("table_cell", (100, 0, 200, 24))]),
    ],
)
def test_table_targets_are_rows_in_gtk_and_cells_in_qt(toolkit, expected):
    cells = [create_node("table cell", (left, 0, left + 100, 24)) for left in (0, 100)]
    root = create_node("frame", MAIN_BOX, create_node("table", (0, 0, 300, 200), *cells))
    assert get_controls(create_screen((5, 5, 60, 18)), root, toolkit=toolkit) == expected


def test_spreadsheet_cells_are_found_from_grid_lines():
    grey = create_screen()
    grey[20::20], grey[:, 70::100] = 200, 200
    root = create_node("frame", MAIN_BOX, create_node("panel", (70, 20, 570, 400)))
    controls = get_controls(grey, root)
    assert len(controls) == 6 * 20
    assert ("table_cell", (170, 40, 270, 60)) in controls


def test_catalogue_is_consistent():
    assert len({application.name for application in APPLICATIONS}) == len(APPLICATIONS)
    assert not any(application.held_out for application in BACKGROUND_APPLICATIONS)
    assert set(labels.VOCABULARY) <= {*KINDS, *AUXILIARY_CLASSES}


def test_unknown_program_is_rejected():
    with pytest.raises(InvalidInput, match="no-such-program"):
        define_application(["no-such-program"], 1)


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="requires Debian")
def test_missing_packages_are_named():
    with pytest.raises(Unusable, match=r"apt-get install .*no-such-package"):
        check_packages([Application("example", ("example",), ("no-such-package",))])


@pytest.fixture
def session_packages():
    try:
        check_packages([Application("example", ("example",), held_out=True)])
    except Unusable as error:
        pytest.skip(str(error))


APPLICATION_SCRIPT = """
import os, socket, gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
assert os.getuid() != 0 and not os.access("/var/tmp", os.W_OK)
assert [name for _, name in socket.if_nameindex()] == ["lo"]
style = Gtk.CssProvider()
style.load_from_data(b"scale { background: #ff00ff; }")
slider = Gtk.Scale.new_with_range(0, 0, 10, 1)
slider.get_style_context().add_provider(style, 900)
box = Gtk.Box(orientation=1, spacing=20, margin=60)
for widget in (Gtk.CheckButton(label="Wrap lines", active=True), Gtk.Switch(halign=1), slider):
    box.add(widget)
Gtk.Window(child=box).show_all()
Gtk.main()
"""


@pytest.mark.slow
@pytest.mark.usefixtures("session_packages")
def test_real_application_is_sandboxed_and_its_labels_fit_the_pixels(tmp_path):
    command = ("/usr/bin/python3", "-c", APPLICATION_SCRIPT)
    harvest_application(Application("example", command, screen_count=1, held_out=True), tmp_path)
    (screen,) = read_screens(tmp_path)
    nodes = {node.kind: node for node in screen.root.walk()}
    assert nodes["checkbox"].states == ("interactive", "checked")
    assert nodes["switch"].states == ("interactive",)
    pixels = np.asarray(Image.open(tmp_path / screen.file).convert("RGB"), int)
    rows, columns = np.nonzero(np.abs(pixels - (255, 0, 255)).sum(2) < 40)
    painted_box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert nodes["slider"].box == pytest.approx(painted_box, abs=4)


@pytest.mark.slow
@pytest.mark.usefixtures("session_packages")
def test_failing_application_reports_its_output(tmp_path):
    command = ("sh", "-c", "echo bad configuration; exit 3")
    with pytest.raises(Unusable, match=r"(?s)exited with code 3.*bad configuration"):
        harvest_application(Application("example", command, held_out=True), tmp_path)
