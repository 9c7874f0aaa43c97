"""Parsing, scaling and limits of view hierarchy dumps, in every supported format."""

import json
import pickle
import random
from xml.sax.saxutils import quoteattr

import pytest
from PIL import Image

from screenlens.common.errors import InvalidInput, LimitExceeded
from screenlens_services.hierarchy import MAX_BYTES, MAX_DEPTH, MAX_NODES, Widget, read_hierarchy

PHONE_SIZE = (1440, 2560)


def build_view(bounds, *children, cls="android.view.View", **values):
    defaults = {"id": "", "text": "", "desc": "", "clickable": False, "visible": True}
    return {"cls": cls, **defaults, **values, "bounds": bounds, "children": list(children)}


def format_xml_element(node, is_appium=False):
    attributes = {
        "resource-id": node["id"],
        "text": node["text"],
        "content-desc": node["desc"],
        "clickable": str(node["clickable"]).lower(),
        "displayed" if is_appium else "visible-to-user": str(node["visible"]).lower(),
        **({} if is_appium else {"class": node["cls"]}),
        **({"bounds": "[{},{}][{},{}]".format(*node["bounds"])} if node["bounds"] else {}),
    }
    tag = node["cls"] if is_appium else "node"
    attribute_text = " ".join(f"{key}={quoteattr(value)}" for key, value in attributes.items())
    inner = "".join(format_xml_element(child, is_appium) for child in node["children"])
    return f"<{tag} {attribute_text}>\n{inner}</{tag}>"


def format_uiautomator(*windows):
    declaration = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\n"
    content = "".join(map(format_xml_element, windows))
    return f'{declaration}<hierarchy rotation="0">{content}</hierarchy>'


def format_appium(root, size=(1440, 2392)):
    content = format_xml_element(root, True)
    return f'<hierarchy width="{size[0]}" height="{size[1]}">{content}</hierarchy>'


def format_droidbot(root, size=PHONE_SIZE):
    views = []

    def add_view(node):
        index, bounds = len(views), node["bounds"]
        views.append(
            {
                "class": node["cls"],
                "resource_id": node["id"] or None,
                "text": node["text"] or None,
                "content_description": node["desc"] or None,
                "clickable": node["clickable"],
                "visible": node["visible"],
                "bounds": bounds and [bounds[:2], bounds[2:]],
            }
        )
        views[index]["children"] = [add_view(child) for child in node["children"]]
        return index

    add_view(root)
    state = {"foreground_activity": "org.shop/.Cart", "width": size[0], "height": size[1]}
    return json.dumps({**state, "views": views})


def format_rico(root):
    def convert_node(node):
        return {
            "class": node["cls"],
            "resource-id": node["id"],
            "text": node["text"],
            "content-desc": [node["desc"] or None],
            "clickable": node["clickable"],
            "visible-to-user": node["visible"],
            "bounds": node["bounds"],
            "children": [None, *map(convert_node, node["children"])],
        }

    activity = {"root": convert_node(root)}
    return json.dumps({"activity_name": "org.shop/org.shop.Cart", "activity": activity})


def format_appium_response(root):
    return json.dumps({"value": format_appium(root)})


FORMATS = [
    format_uiautomator,
    format_appium,
    format_appium_response,
    format_droidbot,
    format_rico,
    json.dumps,
]
BUTTON = build_view([100, 200, 300, 400], id="org.shop:id/pay", text="Pay 付款 👋", clickable=True)
SCREEN = build_view([0, 0, *PHONE_SIZE], BUTTON)


def read_text_dump(text, size=PHONE_SIZE):
    return read_hierarchy(text.encode(), *size)


def build_random_view(rng, depth=0):
    left, top = rng.randrange(0, 1200, 2), rng.randrange(0, 2000, 2)
    words = ["", "OK", "a < b & \"c\" 'd'", "two\nlines", "设置", "👋", "&#1;", "</hierarchy>"]
    return build_view(
        rng.choice([None, [left, top, left + 200, top + 100]]),
        *(build_random_view(rng, depth + 1) for _ in range(rng.randrange(4 - depth))),
        cls=rng.choice(["android.widget.Button", "org.shop.Badge"]),
        **{key: rng.choice(words) for key in ("id", "text", "desc")},
        **{key: rng.random() < 0.5 for key in ("clickable", "visible")},
    )


def build_half_scale_widget(node):
    return Widget(
        *(node[key] for key in ("cls", "id", "text", "desc", "clickable", "visible")),
        node["bounds"] and tuple(edge / 2 for edge in node["bounds"]),
        tuple(map(build_half_scale_widget, node["children"])),
    )


@pytest.mark.parametrize("format_dump", FORMATS)
def test_every_format_round_trips(format_dump):
    rng = random.Random(0)
    for _ in range(20):
        root = build_view([0, 0, *PHONE_SIZE], build_random_view(rng), build_random_view(rng))
        assert read_text_dump(format_dump(root), (720, 1280)).root == build_half_scale_widget(root)


@pytest.mark.parametrize("format_dump", FORMATS)
def test_corrupted_dump_is_read_or_refused(format_dump):
    rng, clean, refused_count = random.Random(1), format_dump(SCREEN).encode(), 0
    fragments = [
        b"",
        b"-",
        b"0",
        b"null",
        b"[]",
        b"{}",
        b"1e999",
        b"NaN",
        b"&#0;",
        b"\xff",
        b'"',
        b"<",
    ]
    for _ in range(300):
        start = rng.randrange(len(clean))
        damaged = clean[:start] + rng.choice(fragments) + clean[start + rng.randrange(6) :]
        try:
            root = read_hierarchy(damaged, *PHONE_SIZE).root
        except InvalidInput:
            refused_count += 1
            continue
        for left, top, right, bottom in (widget.box for widget in root.walk() if widget.box):
            assert 0 <= left <= right <= PHONE_SIZE[0]
            assert 0 <= top <= bottom <= PHONE_SIZE[1]
    assert 0 < refused_count < 300


@pytest.mark.parametrize("format_dump", [format_droidbot, format_rico])
def test_activity_name_is_fully_qualified(format_dump):
    hierarchy = read_text_dump(format_dump(SCREEN))
    assert (hierarchy.activity, hierarchy.package) == ("org.shop.Cart", "org.shop")


def test_views_with_no_area_in_the_image_are_not_visible():
    bounds = [[40, 900, 500, 800], [0, 0, 0, 0], [1440, 0, 2880, 90], None, [-50, 2500, 50, 2700]]
    root = read_text_dump(
        format_uiautomator(
            build_view([0, 0, *PHONE_SIZE], *(build_view(box, BUTTON) for box in bounds))
        )
    ).root
    assert [child.visible for child in root.children] == [False, False, False, True, True]
    assert [child.box for child in root.children[3:]] == [None, (0, 2500, 50, 2560)]
    assert sum(widget.visible and widget.clickable for widget in root.walk()) == 5


@pytest.mark.parametrize(
    ("window", "image_size", "scale"),
    [
        pytest.param([0, 0, 1080, 1794], (1080, 1920), 1, id="no navigation bar"),
        pytest.param([0, 0, 1080, 1794], (540, 960), 0.5, id="no bar, shrunk"),
        pytest.param([0, 0, 1200, 2670], (540, 1202), 0.45, id="rounded height"),
        pytest.param([0, 0, 720, 1184], (1080, 1920), 1.5, id="enlarged"),
        pytest.param([28, 594, 1052, 1252], (1080, 1920), 1, id="dialog"),
        pytest.param([28, 594, 1052, 1252], (540, 960), 0.5, id="dialog, shrunk"),
        pytest.param([420, 820, 660, 1028], (720, 1280), 2 / 3, id="small dialog, shrunk"),
        pytest.param([556, 72, 1070, 452], (1080, 1920), 1, id="menu"),
        pytest.param([0, 0, 450, 800], (1080, 1920), 1, id="window of the screen's shape"),
        pytest.param([0, 1200, 1080, 1794], (540, 960), 0.5, id="sheet, shrunk"),
        pytest.param([0, 0, 1080, 1100], (1080, 1920), 1, id="keyboard"),
        pytest.param([0, 0, 1080, 1100], (540, 960), 0.5, id="keyboard, shrunk"),
        pytest.param([0, 0, 1794, 1080], (960, 540), 0.5, id="landscape, bar beside"),
        pytest.param([0, 0, 2560, 1504], (1280, 800), 0.5, id="landscape, bar below"),
        pytest.param([0, 0, 2260, 1017], (2400, 1080), 1, id="landscape, both bars"),
        pytest.param([0, 0, 960, 1080], (1920, 1080), 1, id="split screen"),
    ],
)
def test_window_is_scaled_uniformly(window, image_size, scale):
    box = read_text_dump(format_uiautomator(build_view(window)), image_size).root.box
    assert box == pytest.approx([edge * scale for edge in window])


@pytest.mark.parametrize(
    ("dump", "image_size", "box"),
    [
        (format_rico(build_view([800, 80, 1400, 600])), (360, 640), (200, 20, 350, 150)),
        (format_appium(build_view([800, 80, 1400, 600])), (360, 640), (200, 20, 350, 150)),
        (format_rico(build_view([0, 0, 2392, 1440])), (1920, 1080), (0, 0, 1794, 1080)),
        (format_droidbot(build_view([800, 80, 1400, 600])), (640, 360), (200, 20, 350, 150)),
        (format_droidbot(build_view([0, 0, 1080, 1794])), (540, 960), (0, 0, 540, 897)),
    ],
    ids=["Rico menu", "Appium menu", "landscape", "landscape menu", "lowered resolution"],
)
def test_stated_screen_size_determines_the_scale(dump, image_size, box):
    assert read_text_dump(dump, image_size).root.box == pytest.approx(box)


@pytest.mark.parametrize(
    ("format_dump", "window", "image_size", "cause"),
    [
        (format_uiautomator, [0, 0, 1080, 1794], (1920, 1080), "orientations differ"),
        (format_uiautomator, [0, 0, 1280, 800], (1080, 1920), "orientations differ"),
        (format_droidbot, [0, 0, 2560, 1440], PHONE_SIZE, "orientations differ"),
        (format_rico, [0, 0, *PHONE_SIZE], (1920, 1080), "orientations differ"),
        (format_uiautomator, [0, 0, 1080, 2400], (1080, 1920), "1080 x 2400 and .* 1080 x 1920"),
        (format_uiautomator, [0, 0, 720, 1280], (1080, 2400), "aspect ratios differ"),
        (format_rico, [0, 0, *PHONE_SIZE], (1080, 2400), "aspect ratios differ"),
        (format_uiautomator, [0, 0, 2200, 1017], (1200, 540), "original size"),
        (format_uiautomator, [556, 72, 1070, 452], (540, 960), "does not state the screen's size"),
    ],
)
def test_dump_that_does_not_match_the_image_is_refused(format_dump, window, image_size, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_text_dump(format_dump(build_view(window)), image_size)


def test_several_windows_share_a_root_and_a_scale():
    bar = '<node package="com.android.systemui" bounds="[0,0][1080,60]"/>'
    app = '<node package="org.shop" bounds="[0,60][1080,1794]" focusable="true" hint="Name"/>'
    windows = "".join(f"<window><hierarchy>{item}</hierarchy></window>" for item in (bar, app))
    second_display = '<window><hierarchy><node bounds="[0,0][3840,2160]"/></hierarchy></window>'
    displays = (
        f"<displays><display>{windows}</display><display>{second_display}</display></displays>"
    )
    hierarchy = read_text_dump(f"<hierarchy>{bar}{app}</hierarchy>", (540, 960))
    assert read_text_dump(displays, (540, 960)) == hierarchy
    assert hierarchy.package == "org.shop"
    assert [(item.box, item.focusable, item.hint) for item in hierarchy.root.walk()] == [
        (None, False, ""),
        ((0, 0, 540, 30), False, ""),
        ((0, 30, 540, 897), True, "Name"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_dump_is_read_in_shell_encodings_with_adb_messages(encoding):
    noise = "* daemon started successfully\n\tat java.io.File.<init>(File.java:1)\n"
    piped = f"{noise}{format_uiautomator(SCREEN)}UI hierchary dumped to: /dev/tty\n"
    for text in (piped, format_droidbot(SCREEN) + "\n"):
        content = text.replace("\n", "\r\n").encode(encoding)
        assert read_hierarchy(content, 720, 1280).root == build_half_scale_widget(SCREEN)


@pytest.mark.parametrize(
    ("encoded", "text"),
    [
        (b"&#55357;&#56395;", "👋"),
        (b"&#xD83D;&#xdc4b;&#128075;", "👋👋"),
        (b"\xed\xa0\xbd\xed\xb1\x8b", "👋"),
        (b"cut &#55357;", "cut \ufffd"),
        (b"a&#0;&#27;\x08b&#10;&#60;&amp;#0;", "ab\n<&#0;"),
    ],
)
def test_characters_that_xml_forbids_are_repaired(encoded, text):
    dump = b'<hierarchy><node text="%s"/></hierarchy>' % encoded
    assert read_hierarchy(dump, *PHONE_SIZE).root.text == text


@pytest.mark.parametrize(
    ("dump", "cause"),
    [
        (" \n", "empty"),
        ("<hierarchy/>", "no views"),
        ("ERROR: could not get idle state.\n", "could not get idle state"),
        ("UI hierchary dumped to: /sdcard/window_dump.xml", "still on the device"),
        ("<AppiumAUT><XCUIElementTypeApplication/></AppiumAUT>", "iOS"),
        ("<annotation/>", "not a dump"),
        ('{"images": []}', "not a dump"),
        (format_uiautomator(SCREEN)[:-20], r"truncated.*line 4"),
        (format_uiautomator(SCREEN)[99:], "start of the dump is missing"),
        (format_uiautomator(SCREEN) * 2, "more than one dump"),
        ('<!DOCTYPE h [<!ENTITY a "b">]><hierarchy><node text="&a;"/></hierarchy>', "DOCTYPE"),
        ('\n<hierarchy>\n<node bounds="[0,0][9]"/></hierarchy>', r"bounds '\[0,0\]\[9\]'.*line 3"),
        ('{"cls": "", "bounds": [0, 0, NaN, 9]}', "bounds"),
        ('{"cls": "", "clickable": "maybe"}', "true or false"),
        ('{"views": [{"children": [1]}, {"children": [1]}]}', "inside itself"),
        ('{"views": [{}, {"children": [2]}, {"children": [1]}]}', "cycle"),
        ('{"views": [{"children": [-1]}]}', "no view -1"),
    ],
)
def test_invalid_dump_is_refused_with_its_cause(dump, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_text_dump(dump)


@pytest.mark.parametrize("format_dump", [format_uiautomator, format_droidbot, format_rico])
def test_depth_limit_is_enforced(format_dump):
    root = build_view(None)
    for _ in range(MAX_DEPTH - 1):
        root = build_view(None, root)
    deepest = read_text_dump(format_dump(root))
    assert pickle.loads(pickle.dumps(deepest)) == deepest
    assert repr(deepest).count("Widget(") == MAX_DEPTH
    with pytest.raises(LimitExceeded, match="nested"):
        read_text_dump(format_dump(build_view(None, root)))


@pytest.mark.slow
def test_size_limits_are_enforced():
    with pytest.raises(LimitExceeded, match="16 MiB"):
        read_text_dump(" " * (MAX_BYTES + 1))
    with pytest.raises(LimitExceeded, match="50,000 views"):
        read_text_dump("<hierarchy>" + "<node/>" * (MAX_NODES + 1))
    with pytest.raises(LimitExceeded, match="nested"):
        read_text_dump('{"cls": ' + "[" * 100_000)


def test_irregular_dump_is_read(shared):
    root = read_hierarchy((shared / "inputs/odd-dump.xml").read_bytes(), 540, 960).root
    assert [(widget.text, widget.box) for widget in root.walk() if widget.visible] == [
        ("", None),
        ("", (18, 54, 66, 102)),
        ("Welcome back 👋", (40, 200, 320, 248)),
        ("Continue", (40, 610, 500, 680)),
    ]


def test_real_dumps_fit_their_screenshots_at_any_size(shared):
    raw = shared / "data/trees/raw"
    image_paths = [*raw.glob("*.png"), *raw.glob("*.jpg")]
    assert image_paths
    for image_path in image_paths:
        dump = next(raw.glob(f"{image_path.stem}.[xj][ms]*")).read_bytes()
        with Image.open(image_path) as image:
            width, height = image.size
        full_size_widgets = read_hierarchy(dump, width, height).root.walk()
        half_size_widgets = read_hierarchy(dump, width // 2, height // 2).root.walk()
        boxes = [
            (widget.box, other.box)
            for widget, other in zip(full_size_widgets, half_size_widgets, strict=True)
            if widget.box
        ]
        assert boxes[0][0][2] == width
        assert all(box == tuple(2 * edge for edge in small) for box, small in boxes)
