"""Harvesting web pages: the labels, the network isolation, and `screenlens train harvest`."""

import json
import shutil
import threading
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import Error as BrowserError
from typer.testing import CliRunner

from screenlens.common.errors import InvalidInput
from screenlens_training import commands
from screenlens_training.harvest.web.photos import PhotoLibrary
from screenlens_training.harvest.web.pixel_checks import convert_labels
from screenlens_training.harvest.web.source import WebPage, WebSource
from screenlens_training.harvest.web.static_server import serve_directory
from screenlens_training.harvest.web.tab import open_tab
from screenlens_training.harvest.web.user_sources import create_site_source
from screenlens_training.harvest.web.variations import Variation, Viewport
from screenlens_training.labels.element_trees import read_screens

requires_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="requires chromium")
HEAD = "<!doctype html><body style='font:16px sans-serif;margin:0'>"
ICON = "<svg width=24 height=24><rect x=6 y=6 width=12 height=12 /></svg>"
VIEWPORT = Viewport(500, 400)


@pytest.fixture(scope="class")
def label_page(tmp_path_factory):
    """Return a function that renders HTML and returns its elements and its lines' texts."""
    directory = tmp_path_factory.mktemp("site")
    Image.effect_noise((64, 64), 60).convert("RGB").save(directory / "photo.jpg")
    source = WebSource("test", "", nullcontext)
    photos = PhotoLibrary([directory / "photo.jpg"])
    with serve_directory(directory) as origin, open_tab(source, [WebPage(origin)], photos) as tab:

        def render_and_label(html, viewport=VIEWPORT, **settings):
            path = directory / f"{len(list(directory.iterdir()))}.html"
            path.write_text(HEAD + html, encoding="utf-8")
            tab.load(WebPage(f"{origin}/{path.name}"), Variation(viewport, **settings))
            labels = tab.call("labelViewport")
            root, lines = convert_labels(labels, tab.capture_screenshot(), viewport.scale)
            return [node for node in root.walk() if node.kind], [line.text for line in lines]

        yield render_and_label


def describe_controls(elements):
    """Return the kind, text and other states of each interactive element."""
    return [
        (
            element.kind,
            " ".join(node.text for node in element.walk() if node.text),
            *element.states[1:],
        )
        for element in elements
        if "interactive" in element.states
    ]


@requires_chromium
@pytest.mark.slow
class TestLabels:
    def test_a_control_has_the_kind_that_it_looks_like(self, label_page):
        elements, _ = label_page(f"""
            <p><a href=#>Bare</a></p><p><a href=# style="background:gold;padding:6px">Filled</a></p>
            <p><button aria-label=Stop>{ICON}</button> <button>{ICON} Save</button>
            <button disabled>Undo</button></p><p><span style="cursor:pointer">Pointer</span></p>
            <p><input placeholder=Search> <select><option>Red</select> <input type=range></p>
            <div role=tablist><button role=tab aria-selected=true>One</button>
            <button role=tab><a href=#>Two</a></button></div>""")
        assert describe_controls(elements) == [
            *(("link", "Bare"), ("button", "Filled"), ("icon_button", "")),
            *(("icon_text_button", "Save"), ("button", "Undo", "disabled"), ("link", "Pointer")),
            *(("input_field", "Search"), ("dropdown", "Red"), ("slider", "")),
            *(("tab", "One", "selected"), ("tab", "Two")),
        ]
        assert [element.name for element in elements if element.kind == "icon_button"] == ["Stop"]

    def test_selection_is_labelled_only_if_it_is_visible(self, label_page):
        link = "<a class='nav-link {}' style='display:block;width:200px;height:32px'>{}</a>"
        links = link.format("active", "Inbox") + link.format("", "Sent")
        elements, _ = label_page(
            f"<style>#styled .active {{ background: gold }}</style>"
            f"<nav id=styled>{links}</nav><nav>{links}</nav>"
        )
        assert describe_controls(elements) == [
            *(("menu_item", "Inbox", "selected"), ("menu_item", "Sent")),
            *(("menu_item", "Inbox"), ("menu_item", "Sent")),
        ]

    def test_only_painted_and_uncovered_text_is_labelled(self, label_page):
        elements, lines = label_page("""
            <p>Shown</p><p style="opacity:0"><a href=#>Transparent</a></p>
            <p style="position:absolute;clip:rect(0,0,0,0)">Screen reader</p>
            <p style="color:white">White</p><details><summary>More</summary>Closed</details>
            <div style="height:20px;overflow:hidden"><div style="height:30px"></div>Clipped</div>
            <div style="position:relative"><button>Covered</button>
            <div style="position:absolute;inset:0;background:#ccc;pointer-events:none"></div>
            </div><p style="margin-top:500px">Below</p>""")
        assert lines == ["Shown", "More"]
        assert describe_controls(elements) == [("link", "More")]

    def test_a_scrim_hides_elements_but_not_text_lines(self, label_page):
        elements, lines = label_page("""
            <button>Behind</button><div style="position:fixed;inset:0;background:#0006"></div>
            <p style="position:fixed;inset:100px;background:white"><button>Close</button>""")
        assert [element.kind for element in elements] == ["popup", "button", "text"]
        assert lines == ["Behind", "Close"]

    def test_custom_toggles_are_boxed_where_they_are_drawn(self, label_page):
        elements, _ = label_page("""
            <style>i { position:absolute; left:10px; height:20px; background:teal }</style>
            <label style="position:absolute;top:10px;left:0;padding-left:40px">
              <input type=checkbox checked hidden><i style="width:20px"></i>Remember</label>
            <div role=switch style="position:absolute;top:60px;width:60px;height:20px">
              <template shadowrootmode=open><label><input type=checkbox hidden>
              <div style="width:40px;height:20px;background:grey"></div></label></template>""")
        assert describe_controls(elements) == [("checkbox", "Remember", "checked"), ("switch", "")]
        checkbox, caption, switch = elements
        assert (checkbox.box[0], checkbox.box[2]) == (10, caption.box[2])
        assert switch.box == (0, 60, 40, 80)

    def test_a_wrapped_link_is_interactive_once(self, label_page):
        elements, lines = label_page(
            "<h1>Title</h1><p>Read <a href=#>the<br>terms of use</a> now</p>"
        )
        assert [(element.kind, element.states) for element in elements] == [
            *(("heading", ()), ("paragraph", ())),
            *(("link", ()), ("link", ("interactive",))),
        ]
        assert lines == ["Title", "Read the", "terms of use now"]

    def test_boxes_are_in_image_pixels_and_fit_an_icons_glyph(self, label_page):
        image = "<img src=https://example.invalid/80x60 style='position:absolute;left:50px;top:0'>"
        elements, _ = label_page(ICON + image, Viewport(200, 100, scale=2))
        assert [(element.kind, element.box) for element in elements] == [
            ("icon", (10, 10, 38, 38)),
            ("image", (100, 0, 260, 120)),
        ]

    def test_form_controls_are_toggled_and_disabled(self, label_page):
        elements, _ = label_page("<input type=checkbox> " * 60, varies_forms=True)
        states = {state for element in elements for state in element.states}
        assert states == {"interactive", "checked", "disabled"}

    def test_tables_and_charts(self, label_page):
        elements, lines = label_page("""
            <table><tr><th>Name<th>Age<tr><td>Ada<td>36</table><canvas id=plot></canvas>
            <script>plot.getContext("2d").fillText("March", 20, 20)</script>""")
        kinds = [element.kind for element in elements]
        assert kinds == ["table", *("table_cell", "text") * 4, "chart"]
        assert lines == ["Name", "Age", "Ada", "36", "March"]


@contextmanager
def record_requests(html=""):
    """Serve `html` at every path, and yield the origin and the list of requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(f"{self.command} {self.path}")
            location = self.path.partition("/redirect?")[2]
            self.send_response(302 if location else 200)
            self.send_header("Location", location)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html.encode())

        def do_POST(self):
            self.do_GET()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


@requires_chromium
@pytest.mark.slow
def test_a_live_site_gets_only_safe_requests_and_clicks():
    with record_requests() as (other, other_requests), record_requests() as (cdn, cdn_requests):
        html = f"""{HEAD}<img src="{other}/a"><img src="/redirect?{other}/b"><img src="{cdn}/c">
            <form><button aria-expanded=false>Next</button></form>
            <button onclick="fetch('/plain')">Run</button>
            <button aria-haspopup=dialog onclick="fetch('/delete')">Delete account</button>
            <a href=/link aria-haspopup=menu>Products</a>
            <button aria-haspopup=menu onclick="fetch('/menu');fetch('/log',{{method:'POST'}})">
            Options</button><script>new WebSocket(`ws://${{location.host}}/socket`)</script>"""
        with record_requests(html) as (origin, requests):
            source, page = create_site_source([origin], "site", [cdn]), WebPage(origin)
            with open_tab(source, [page]) as tab:
                tab.load(page, Variation(VIEWPORT))
                while point := tab.call("pickClickTarget", source.is_disposable):
                    tab.click(*point)
                    tab.wait_until_settled()
    assert (other_requests, cdn_requests) == ([], ["GET /c"])
    assert set(requests) - {"GET /favicon.ico"} == {
        "GET /",
        f"GET /redirect?{other}/b",
        "GET /menu",
    }


@requires_chromium
@pytest.mark.slow
def test_a_page_that_loops_forever_times_out():
    with record_requests(f"{HEAD}<button onclick='for(;;);' style='width:99px'>Go</button>") as (
        origin,
        _,
    ):
        source, page = create_site_source([origin], "site", []), WebPage(origin)
        with open_tab(source, [page]) as tab:
            tab.load(page, Variation(VIEWPORT))
            with pytest.raises(BrowserError), tab.enforce_timeout(0.5):
                tab.click(50, 10)


@requires_chromium
@pytest.mark.slow
def test_the_command_writes_a_dataset_and_resumes(tmp_path):
    (tmp_path / "site").mkdir()
    rows = "".join(f"<p>{'Row ' * (index % 7)}<button>Edit</button>" for index in range(80))
    (tmp_path / "site/index.html").write_text(HEAD + rows)
    arguments = ["harvest", "-o", tmp_path / "out", "--html", tmp_path / "site", "--count", 2]
    result = CliRunner().invoke(commands.train, list(map(str, arguments)), catch_exceptions=False)
    assert "Wrote 2 screens" in result.output
    directory = tmp_path / "out/train/html-site"
    for screen in read_screens(directory):
        with Image.open(directory / screen.file) as image:
            assert image.size == (screen.width, screen.height)
        assert ("interactive",) in [node.states for node in screen.root.walk()]
    assert len(json.loads((directory / "labels.json").read_text())["images"]) == 2
    assert (directory / "sheets/0.png").is_file()
    assert (
        "Skipped html-site" in CliRunner().invoke(commands.train, list(map(str, arguments))).output
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--source", "unknown"], "is not one of"),
        (["--url", "localhost:3000"], "must start with http"),
        (["--url", "http://localhost:port"], "not a valid URL"),
        (["--url", "http://a.invalid", "--allow-origin", "https://*"], "name one host"),
        (["--allow-origin", "https://a.invalid"], "requires --url"),
        (["--html", "."], "has no .html files"),
        (["--application", "'editor"], "not a valid command line"),
    ],
)
def test_invalid_options_are_refused(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidInput, match=message):
        CliRunner().invoke(
            commands.train, ["harvest", "-o", "out", *arguments], catch_exceptions=False
        )
    assert not (tmp_path / "out").exists()
