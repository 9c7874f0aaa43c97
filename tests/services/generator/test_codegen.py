"""Code generation from view trees, checked without a browser or Android's tools."""

import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from screenlens.common.android_strings import unescape_string
from screenlens.common.errors import InvalidInput
from screenlens_services.generator.codegen import list_targets, write_code
from screenlens_services.generator.codegen.image_assets import encode_image_assets
from screenlens_services.generator.codegen.pipeline import build_plan
from screenlens_services.generator.view_tree.node import ViewNode
from tests.support.drawn_screens import (
    BLUE,
    GREY,
    RED,
    SPECIAL_TEXTS,
    DrawnScreen,
    draw_random_screen,
    draw_settings_screen,
    draw_special_text_screen,
)

ANDROID = "{http://schemas.android.com/apk/res/android}"


class ParsedPage(HTMLParser):
    """The tags and texts of a generated page's body. Parsing asserts that its tags are balanced."""

    def __init__(self, files):
        super().__init__()
        self.tags, self.words, self.open_tags = [], [], []
        self.feed(files["index.html"].decode().partition("<body>")[2].partition("</body>")[0])
        assert not self.open_tags

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag not in ("img", "input", "hr", "br"):
            self.open_tags.append(tag)

    def handle_endtag(self, tag):
        assert self.open_tags.pop() == tag

    def handle_data(self, data):
        if data.strip():
            self.words.append(data)

    def find_all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def parse_string_resources(files):
    strings = ElementTree.fromstring(files["res/values/strings.xml"]).iter("string")
    return {
        element.get("name"): unescape_string("".join(element.itertext())) for element in strings
    }


def get_only_view(views, **attributes):
    (view,) = (
        candidate
        for candidate in views
        if all(getattr(candidate, k) == v for k, v in attributes.items())
    )
    return view


def test_unknown_target_error_lists_the_targets():
    assert set(list_targets()) == {"html", "android", "compose"}
    with pytest.raises(InvalidInput, match="android, compose, html, not 'swift'"):
        DrawnScreen().generate_code("swift")


def test_styles_are_extracted_from_the_pixels():
    views = draw_settings_screen().build_views()
    assert views[0].surface.fill == (255, 255, 255)
    assert get_only_view(views, kind="toolbar").surface.fill == BLUE
    button, field = (get_only_view(views, role=role).surface for role in ("button", "field"))
    assert (button.fill, button.border, button.radius) == (BLUE, None, 24)
    assert (field.fill, field.border, field.border_width) == (GREY, (128, 128, 128), 2)
    assert field.radius == pytest.approx(8, abs=2)
    heading, item = (get_only_view(views, text=text).typography for text in ("Settings", "Battery"))
    assert (heading.colour, item.colour) == ((255, 255, 255), (0, 0, 0))
    assert (heading.size, item.size) == pytest.approx((22, 16), rel=0.1)
    assert [view.value for view in views if view.role == "checkbox"] == [True, False]


def test_bold_and_centred_text_is_detected():
    screen, words = DrawnScreen(), "Running words that\nare in lines"
    screen.draw_text("Thin letters", (20, 20), 30)
    screen.draw_text("Thick letters", (20, 80), 30, stroke_width=1)
    screen.draw_text(words, (20, 200), 20, kind="paragraph")
    screen.draw_text(words, (20, 300), 20, kind="paragraph", align="center")
    styles = [
        (view.typography.bold, view.typography.align)
        for view in screen.build_views()
        if view.typography
    ]
    assert styles == [(False, "start"), (True, "start"), (False, "start"), (False, "center")]


def test_inexact_box_is_refined_and_undetected_shapes_are_added():
    screen = DrawnScreen()
    screen.draw_shape("", (0, 0, 360, 90), GREY)
    screen.draw_text("Title", (20, 30))
    screen.draw_shape("", (300, 30, 324, 54), RED, 12)
    screen.draw_shape("", (40, 200, 240, 250), BLUE)
    screen.add_element("button", (50, 195, 255, 246))
    views = screen.build_views()
    assert get_only_view(views, role="button").box == (40, 200, 240, 250)
    band = get_only_view(views, box=(0, 0, 360, 90))
    assert band.surface.fill == GREY
    assert [child.role for child in band.children] == ["text", "picture"]
    assert not views[0].surface.image


def test_html_is_semantic_and_list_items_share_classes():
    files = draw_settings_screen().generate_code("html")
    page, css = ParsedPage(files), files["style.css"].decode()
    assert next(iter(files)) == "index.html"
    assert page.words == [
        *("Settings", "Network", "Sound and alerts", "Battery", "Location"),
        *("Email", "Remember me", "Send mail", "Save"),
    ]
    assert [len(page.find_all(tag)) for tag in ("main", "header", "h1", "ul", "button")] == [1] * 5
    assert len(page.find_all("li")) == 4
    inputs = [
        (attributes.get("type"), "checked" in attributes) for attributes in page.find_all("input")
    ]
    assert inputs == [(None, False), ("checkbox", True), ("checkbox", False)]
    icons = page.find_all("img")[1:]
    assert len(icons) == 4
    assert len({(icon["src"], icon["class"].split()[0]) for icon in icons}) == 1
    assert set(files) == {
        "index.html",
        "style.css",
        icons[0]["src"],
        page.find_all("img")[0]["src"],
    }
    assert not re.search("absolute|overflow(-x)?:|http", css)


def test_list_can_mix_layout_only_groups_and_cards():
    def make_item(kind, top):
        cells = (ViewNode("leaf", "image", (left, top, left + 30, top + 30)) for left in (10, 60))
        return ViewNode("row", kind, (10, top, 90, top + 30), "", tuple(cells), repeated=True)

    root = ViewNode(
        "list",
        "",
        (0, 0, 200, 200),
        "",
        (make_item("", 10), make_item("", 60), make_item("card", 110)),
    )
    files = write_code(root, np.full((200, 200, 3), 255, np.uint8), "web", "html")
    assert len(ParsedPage(files).find_all("img")) == 6


def test_text_is_erased_from_the_image_behind_it():
    screen = DrawnScreen()
    gradient = np.linspace((20, 40, 90), (160, 60, 20), 200).astype(np.uint8)
    screen.image.paste(Image.fromarray(np.repeat(gradient[:, None], 300, axis=1)), (30, 100))
    screen.add_element("image", (30, 100, 330, 300))
    screen.draw_text("Over the picture", (60, 180), 28, "white")
    files = screen.generate_code("html")
    (asset,) = (Image.open(io.BytesIO(data)) for name, data in files.items() if "images/" in name)
    assert np.abs(np.asarray(asset, int) - gradient[:, None]).max() < 16
    assert ParsedPage(files).words == ["Over the picture"]


def test_overlapping_text_is_deduplicated_and_links_stay_inline():
    screen = DrawnScreen()
    screen.draw_text("Read the terms first", (20, 20), kind="paragraph")
    screen.add_element("link", (88, 22, 130, 38), "terms")
    screen.draw_text("Sign in", (20, 100), kind="button")
    screen.add_element("link", screen.rows[-1][2:], "Sign in")
    page = ParsedPage(screen.generate_code("html"))
    assert page.words == ["Read the ", "terms", " first", "Sign in"]
    assert [tag for tag, _ in page.tags if tag in ("p", "a")][:2] == ["p", "a"]


def test_unrecognised_text_becomes_an_image():
    screen = DrawnScreen()
    screen.draw_text("a", (20, 20), drawn_text="a line in a script that was not read")
    page = ParsedPage(screen.generate_code("html"))
    assert not page.words
    assert [image["alt"] for image in page.find_all("img")] == ["a"]


def test_texts_and_kinds_are_escaped_in_every_target():
    screen, expected = draw_special_text_screen(), [*SPECIAL_TEXTS, "bell nul", "continue"]
    page = ParsedPage(screen.generate_code("html"))
    assert page.words == expected
    kinds = [attributes["data-kind"] for _, attributes in page.tags if "data-kind" in attributes]
    assert kinds == ['my "kind"><script>{}', "类 */"]
    for target in ("android", "compose"):
        assert list(parse_string_resources(screen.generate_code(target)).values()) == expected


def test_android_layout_uses_dp_and_framework_widgets():
    screen = draw_settings_screen()
    screen.image = screen.image.resize((1080, 1920), Image.Resampling.NEAREST)
    screen.rows = [(*row[:2], *(3 * edge for edge in row[2:])) for row in screen.rows]
    files = screen.generate_code("android")
    layout, strings = (
        ElementTree.fromstring(files["res/layout/screen.xml"]),
        parse_string_resources(files),
    )
    (button,), (entry,) = layout.iter("Button"), layout.iter("EditText")
    assert [button.get(ANDROID + key) for key in ("layout_width", "minHeight")] == ["200dp", "48dp"]
    assert strings[entry.get(ANDROID + "hint").removeprefix("@string/")] == "Email"
    assert [box.get(ANDROID + "checked") for box in layout.iter("CheckBox")] == ["true", "false"]
    assert not any("status_bar" in name for name in files)


def test_repeated_items_share_a_composable():
    source = draw_settings_screen().generate_code("compose")["Screen.kt"].decode()
    (name,) = re.findall(r"private fun (\w+)\(.*\n +Row\(.*\n +Image", source)
    calls = re.findall(rf" {name}\([^)]*?R\.string\.text_(\w+)", source)
    assert calls == ["network", "sound_and_alerts", "battery", "location"]


def test_sketch_gets_default_styles_and_placeholders():
    sketch = DrawnScreen(480, 640, (150, 140, 130))
    sketch.draw_shape("image", (40, 40, 440, 240), None, outline="navy")
    sketch.draw_shape("paragraph", (40, 260, 440, 360), None, text="— —")
    sketch.draw_shape("button", (40, 400, 240, 460), None, outline="navy", text="Go")
    sketch.draw_shape("checkbox", (40, 500, 240, 530), None, text="Agree")
    views, page = sketch.build_views("sketch"), ParsedPage(sketch.generate_code("html", "sketch"))
    assert views[0].surface.fill == (255, 255, 255)
    assert page.words[0].startswith("Lorem ipsum")
    assert page.words[-2:] == ["Go", "Agree"]
    assert [attributes["src"] for attributes in page.find_all("img")] == [
        "images/placeholder_1.png"
    ]
    assert [attributes["type"] for attributes in page.find_all("input")] == ["checkbox"]


def test_image_assets_are_downscaled_to_the_byte_limit():
    noise = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
    root = build_plan(ViewNode("column", "", (0, 0, 400, 400)), noise, "web").root
    assert len(*encode_image_assets(root).values()) > 50_000
    (small,) = encode_image_assets(root, 50_000).values()
    assert len(small) <= 50_000
    assert Image.open(io.BytesIO(small)).size == (200, 200)


@pytest.mark.parametrize("target", ["html", "android", "compose"])
def test_lists_nested_to_the_maximum_depth_are_generated(target):
    node = ViewNode("leaf", "text", (50, 50, 90, 60), "Deep", repeated=True)
    for level in range(39):
        node = ViewNode("list", "card", (50 - level,) * 2 + (90 + level,) * 2, "", (node,), True, 1)
    root = ViewNode("column", "", (0, 0, 140, 140), children=(node,))
    files = write_code(root, np.full((140, 140, 3), 255, np.uint8), "web", target)
    assert sum(content.count(b">Deep<") for content in files.values()) == 1


@pytest.mark.parametrize("seed", range(30))
def test_random_screens_give_well_formed_code_with_valid_references(seed):
    screen, style = draw_random_screen(seed)
    files = screen.generate_code("html", style)
    assert files == screen.generate_code("html", style)
    used = re.findall(r'"(images/[^"]+)"', (files["index.html"] + files["style.css"]).decode())
    assert set(used) == set(files) - {"index.html", "style.css"}
    classes = {
        name for _, entry in ParsedPage(files).tags for name in entry.get("class", "").split()
    }
    assert classes <= set(re.findall(r"\.([a-z][\w-]*)", files["style.css"].decode()))
    for target in ("android", "compose"):
        files = screen.generate_code(target, style)
        defined = {f"string/{name}" for name in parse_string_resources(files)}
        defined |= {f"drawable/{name.split('/')[-1].split('.')[0]}" for name in files}
        colours = ElementTree.fromstring(files["res/values/colors.xml"])
        defined |= {f"color/{colour.get('name')}" for colour in colours}
        main = next(iter(files.values())).decode()
        used = re.findall(r"(?:@|\bR\.)(string|color|drawable)[/.](\w+)", main)
        assert {"/".join(entry) for entry in used} <= defined
