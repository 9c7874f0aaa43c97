"""Targets, view trees and generated code for elements with states and fine kinds."""

import re
from xml.etree import ElementTree

import pytest

from screenlens.common.rpc import CallContext
from screenlens.v1 import common_pb2, generator_pb2
from screenlens_services.core.kinds import STATES
from screenlens_services.serving.messages import build_element_messages
from tests.support.drawn_screens import BLUE, GREY, RED, DrawnScreen
from tests.support.images import encode_test_image
from tests.support.kotlin import parse_kotlin

ANDROID = "{http://schemas.android.com/apk/res/android}"


def draw_control(screen, kind, box, caption, *states, fill=GREY):
    screen.draw_shape("", box, fill)
    screen.add_element(kind, box, caption, states)
    screen.draw_text(caption, (box[0] + 12, box[1] + 8))


@pytest.fixture(scope="module")
def screen():
    screen = DrawnScreen()
    screen.add_element("tabs", (0, 0, 360, 36))
    draw_control(screen, "tab", (0, 0, 120, 36), "Inbox", "interactive", "selected")
    draw_control(screen, "tab", (124, 0, 240, 36), "Sent", "interactive")
    draw_control(screen, "chip", (16, 50, 90, 86), "Beta")
    draw_control(screen, "button", (120, 50, 156, 86), "7", "interactive")
    draw_control(screen, "button", (200, 50, 268, 86), "Undo", "interactive", "disabled")
    draw_control(screen, "list_item", (0, 100, 360, 136), "Wireless", "interactive")
    screen.draw_shape("", (160, 108, 200, 128), BLUE, 10)
    screen.add_element("switch", (160, 108, 200, 128), states=("interactive", "checked"))
    draw_control(screen, "table_cell", (0, 150, 178, 186), "Total")
    screen.draw_shape("table_cell", (182, 150, 360, 186), GREY, text="Invoice")
    screen.draw_text("Invoice", (194, 158), kind="")
    screen.add_element("link", (194, 158, 250, 178), "Invoice", ("interactive",))
    screen.draw_shape("", (16, 200, 36, 220), BLUE)
    screen.draw_text("Accept all\nof the\nlong terms", (48, 200), kind="paragraph")
    screen.add_element("checkbox", (16, 200, 130, 260), "Accept all", ("interactive", "disabled"))
    screen.draw_shape("map", (0, 300, 360, 500), RED)
    screen.draw_shape("card", (16, 520, 344, 620), GREY)
    screen.states[-1] = ("interactive",)
    screen.draw_text("Offer", (28, 530))
    return screen


def build_request(request_type, screen, has_states=True):
    elements = build_element_messages(screen.build_layout())
    for element, text in zip(elements, screen.texts, strict=True):
        element.text = text
        for state in () if has_states else STATES:
            element.ClearField(state)
    layout = common_pb2.Layout(width=360, height=640, style="mobile", scale=1, elements=elements)
    return request_type(image=encode_test_image(screen.image, "PNG"), layout=layout)


def list_targets(generator, screen, has_states=True):
    request = build_request(generator_pb2.ListTargetsRequest, screen, has_states)
    return generator.ListTargets(request, CallContext(60)).targets


def list_states(message):
    return [state for state in STATES if getattr(message, state)]


def test_each_control_is_one_target_with_its_label_and_states(generator, screen):
    targets = list_targets(generator, screen)
    assert [(target.kind, target.label, *list_states(target)) for target in targets] == [
        ("tab", "Inbox", "interactive", "selected"),
        ("tab", "Sent", "interactive"),
        ("chip", "Beta"),
        ("button", "7", "interactive"),
        ("button", "Undo", "interactive", "disabled"),
        ("list_item", "Wireless", "interactive"),
        ("switch", "Wireless", "interactive", "checked"),
        ("table_cell", "Total"),
        ("link", "Invoice", "interactive"),
        ("checkbox", "Accept all", "interactive", "disabled"),
        ("map", ""),
        ("card", "Offer", "interactive"),
        ("text", "Offer"),
    ]
    points = {target.kind: target.point for target in targets}
    assert points["list_item"].x < 160
    assert screen.image.getpixel((points["checkbox"].x, points["checkbox"].y)) == BLUE


def test_interactive_follows_from_kinds_if_states_are_unknown(generator, screen):
    targets = list_targets(generator, screen, has_states=False)
    is_interactive = {target.label: target.interactive for target in targets}
    assert (is_interactive["Undo"], is_interactive["Total"]) == (True, False)


def test_tree_nodes_have_their_elements_states(generator, screen):
    request = build_request(generator_pb2.BuildTreeRequest, screen)
    nodes, states = [generator.BuildTree(request, CallContext(60)).root], []
    while nodes:
        nodes += (node := nodes.pop()).children
        states += [tuple(list_states(node))] * bool(node.kind)
    assert sorted(states) == sorted(screen.states)


def test_html_has_controls_with_their_states(screen):
    html = screen.generate_code("html")["index.html"].decode()
    buttons = re.findall(r'type="button"([^>]*)>\s*<span[^>]*>(\w+)', html)
    assert buttons == [
        (' aria-current="true"', "Inbox"),
        ("", "Sent"),
        ("", "7"),
        (" disabled", "Undo"),
    ]
    # The checkbox is filled, but the detector's state takes precedence over its pixels.
    assert re.findall('type="checkbox"([^>]*)>', html) == [' role="switch" checked', " disabled"]
    assert re.search(r'<img class="map[^>]*src="images/map', html)


def test_checked_is_sampled_from_the_image_if_only_interactive_is_known(generator, screen):
    request = build_request(generator_pb2.WriteCodeRequest, screen)
    for element in request.layout.elements:
        for state in STATES[1:]:
            element.ClearField(state)
    files = generator.WriteCode(request, CallContext(60)).files
    (html,) = (file.content.decode() for file in files if file.path == "index.html")
    assert re.findall('type="checkbox"([^>]*)>', html) == [' role="switch" checked', " checked"]


def test_caption_of_a_chip_with_little_padding_is_erased_from_its_fill():
    screen = DrawnScreen()
    screen.draw_shape("chip", (20, 20, 82, 38), RED, 4, text="Pending")
    screen.draw_text("Pending", (27, 21), 12, "white", kind="")
    screen.add_element("text", (27, 22, 75, 36), "Pending")
    (chip,) = (view for view in screen.build_views() if view.kind == "chip")
    assert (chip.surface.fill, chip.surface.image) == (RED, None)


def test_android_targets_have_controls_with_their_states(screen):
    root = ElementTree.fromstring(screen.generate_code("android")["res/layout/screen.xml"])
    disabled = [view.tag for view in root.iter() if view.get(f"{ANDROID}enabled") == "false"]
    assert disabled == ["Button", "CheckBox"]
    assert [view.tag for view in root.iter() if view.get(f"{ANDROID}checked") == "true"] == [
        "Switch"
    ]
    source = screen.generate_code("compose")["Screen.kt"].decode()
    assert not parse_kotlin(source.encode()).has_error
    assert (source.count("enabled = false"), source.count("selected = true")) == (2, 1)
