"""The page, in a real Chromium, against a real server."""

import base64
import io
import re
import shutil
import subprocess
import threading
import zipfile
from contextlib import closing

import pytest
from PIL import ImageDraw, ImageFont
from playwright.sync_api import expect

from screenlens import Client
from screenlens.demo.templates import draw_screen
from screenlens_services.gateway.service import Gateway
from screenlens_services.indexer.service import Indexer
from screenlens_services.indexer.storage.sqlite.store import SqliteStore
from screenlens_services.serving.auth import SecurityConfig
from screenlens_services.serving.http import web_ui as page_routes
from screenlens_services.serving.keys import create_key
from tests.support import synthetic_library
from tests.support.browser import DROP_FILE_SCRIPT, launch_browser

MARKUP = '<img src=x onerror="alert(1)">'
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "axe-core@4"], check=True)
    return (folder / "node_modules/axe-core/axe.min.js").read_text()


@pytest.fixture(scope="module")
def filled(tmp_path_factory, gallery):
    folder = tmp_path_factory.mktemp("filled")
    with Client(library=folder) as lens:
        for name in ("sign-in", "places", "menu"):
            lens.index(sorted(gallery.glob(f"{name}-*")), tags=name)
    return folder


@pytest.fixture
def visit(browser, serve, detector, perception, generator, tmp_path):
    """Fails on a script's error, a dialog, or a request to any other server."""
    contexts, trouble = [], []

    def visit(library=None, view="", security=None, perception=perception, **options):
        if library:
            shutil.copytree(library, tmp_path / "library", dirs_exist_ok=True)
        gateway = Gateway(detector, Indexer(tmp_path / "library"), perception, generator)
        gateway._ocr_worker.start = lambda: None  # The page must see to unread text itself.
        server = serve(gateway, http_port=0, security=security)
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1360, "height": 860}} | options)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        own = server.url, "blob:", "data:"
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(f"{server.url}/#{view}")
        page.wait_for_selector("h1", state="attached")
        page.server = server
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not trouble


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=role != "tab").first.click()


def names(page):
    return page.locator(".card:visible a")


def give(page, how, content, name="dropped.png"):
    page.evaluate(DROP_FILE_SCRIPT, [how, base64.b64encode(content).decode(), name])


def drag(page, start, end):
    sheet = page.locator(".sheet").bounding_box()
    places = [
        (sheet["x"] + x * sheet["width"], sheet["y"] + y * sheet["height"]) for x, y in (start, end)
    ]
    page.mouse.move(*places[0])
    page.mouse.down()
    page.mouse.move(*places[1], steps=3)
    page.mouse.up()


def test_an_empty_library_offers_the_demo(visit, monkeypatch):
    monkeypatch.setattr(
        page_routes, "_DEMO_SCREENS", dict([*page_routes._DEMO_SCREENS.items()][:3])
    )
    page = visit()
    press(page, "Load the demo gallery")
    expect(page.get_by_text("3 added, 0 already there, 0 failed.")).to_be_visible()
    expect(page.get_by_text("Start with a picture")).to_be_visible()
    page.get_by_label("Tag").first.fill("demo")
    expect(names(page)).to_have_count(3)


def test_a_picture_is_picked_dropped_or_pasted_and_its_hits_are_explored(visit, filled, gallery):
    page = visit(filled)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a picture")
    chooser.value.set_files(gallery / "menu-1.png")
    expect(names(page).first).to_have_text("menu-1.png")
    for how, name in ("paste", "places-1.png"), ("drop", "sign-in-0.png"):
        give(page, how, (gallery / name).read_bytes())
        expect(names(page).first).to_have_text(name)

    expect(page.get_by_alt_text("The query")).to_be_visible()
    second = page.locator(".card").nth(1)
    second.hover()
    matched = int(re.search(r"(\d+) matched", second.inner_text())[1])
    expect(second.locator("rect")).to_have_count(matched)
    expect(page.locator(".side:visible rect")).to_have_count(matched)
    expect(second.locator("img")).to_have_js_property("naturalHeight", 480)

    page.get_by_label("With", exact=False).first.select_option("drawer")
    expect(names(page)).to_have_text([re.compile("menu")] * 2)
    page.get_by_label("Words on the screen").first.fill("password")
    expect(page.get_by_text("No screen matches")).to_be_visible()
    press(page, "Clear filters")
    press(page, "More like this: places-0.png")
    expect(names(page).first).to_have_text("places-1.png")
    page.go_back()
    expect(names(page).first).to_have_text("sign-in-0.png")


def test_hits_and_suggestions_follow_the_drawing(visit, filled):
    page = visit(filled, "draw")
    page.get_by_label("Next box").select_option("input_field")
    drag(page, (0.08, 0.36), (0.92, 0.43))
    expect(names(page)).to_have_text([re.compile("sign-in")] * 2)
    page.get_by_role("button", name=re.compile(r"Button \d+%")).click()
    expect(page.locator(".card:visible").first).to_contain_text("2 matched")
    page.keyboard.press("Delete")
    (box,) = page.locator(".sheet .box").all()
    expect(box).to_be_focused()
    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("ArrowDown")
    expect(box).to_have_accessible_name("Input field, 82% by 7%, 8% across and 38% down")
    drag(page, (0.5, 0.41), (0.5, 0.94))
    expect(page.get_by_text("No screen matches")).to_be_visible()
    press(page, "Clear")
    press(page, "Add box")
    expect(page.locator(".sheet .box")).to_have_count(1)


def test_a_screens_parts_arrive_one_by_one_and_lead_to_its_boxes(visit, filled, perception):
    class Late:
        arrived, close = threading.Event(), perception.close

        def Assess(self, request, call):
            self.arrived.wait(120)
            return perception.Assess(request, call)

    page = visit(filled, "library", perception=Late())
    press(page, "sign-in-0.png", "link")
    page.get_by_role("button", name=re.compile("Input field.*Password")).hover()
    lit = page.locator(".detail rect.lit")
    field = lit.get_attribute("y")
    press(page, "Tree", "tab")
    page.get_by_role("tabpanel").get_by_role("button", name=re.compile("^Input field")).last.focus()
    expect(lit).to_have_attribute("y", field)
    press(page, "Scores", "tab")
    expect(page.get_by_role("tabpanel")).to_have_text("Working…")
    Late.arrived.set()
    expect(
        page.get_by_role("list", name="What drives complexity").get_by_role("listitem")
    ).to_have_count(3)

    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    preview = page.frame_locator("iframe[sandbox='']")
    expect(preview.get_by_label("Password")).to_be_visible()
    expect(preview.locator("body")).to_have_css("margin-top", "0px")
    assert preview.locator("img").first.evaluate("image => image.naturalWidth") > 0
    page.get_by_label("Write it as").select_option("compose")
    expect(page.get_by_role("region", name="Source")).to_contain_text("@Composable")
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.suggested_filename == "sign-in-0-compose.zip"
    assert zipfile.ZipFile(download.value.path()).namelist()[0].endswith(".kt")


def test_icons_get_alt_text_and_a_dump_brings_findings(visit, gallery, tmp_path):
    page = visit()
    give(page, "drop", (gallery / "places-0.png").read_bytes())
    press(page, "Inspect", "link")
    press(page, "Alt text", "tab")
    expect(page.get_by_role("tabpanel")).to_contain_text("More options")
    press(page, "Audit", "tab")
    expect(page.get_by_role("tabpanel")).to_contain_text("Could not be checked")
    node = '<node class="android.widget.%s" clickable="%s" bounds="%s"'
    button = node % ("ImageButton", "true", "[10,50][80,110]")
    frame = node % ("FrameLayout", "false", "[0,0][540,960]")
    (tmp_path / "dump.xml").write_text(f"<hierarchy>{frame}>{button}/></node></hierarchy>")
    page.get_by_role("tabpanel").locator("input[type=file]").set_input_files(tmp_path / "dump.xml")
    expect(page.get_by_role("heading", name="Faults", exact=True)).to_be_visible()
    page.get_by_role("button", name=re.compile("^Missing label")).first.hover()
    expect(page.locator(".detail rect.lit")).to_have_attribute("x", "10")


def test_a_folder_is_added_tagged_and_deleted(visit, gallery, tmp_path):
    for path, name in (
        ("a/home.png", "menu-0"),
        ("a/deep/b.PNG", "places-0"),
        ("other/a/home.png", "photos-0"),
    ):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(gallery / f"{name}.png", tmp_path / path)
    for junk in ("broken.png", "notes.txt", ".hidden.png"):
        (tmp_path / "a" / junk).write_text("junk")
    page = visit(view="library")
    for folder, summary in (
        ("a", "2 added, 0 already there, 1 failed."),
        ("other/a", "1 added, 0 already there, 0 failed."),
    ):
        with page.expect_file_chooser() as chooser:
            press(page, "Add a folder")
        chooser.value.set_files(tmp_path / folder)
        expect(page.get_by_text(summary)).to_be_visible()
        failures = page.get_by_text("a/broken.png: it is not an image")
        expect(failures).to_have_count(1 if folder == "a" else 0)
        expect(names(page)).to_have_count(2 if folder == "a" else 3)
    give(page, "drop", (gallery / "dialog-0.png").read_bytes(), "dialog.png")
    # A namesake from another folder has taken no screen's place.
    expect(page.get_by_text("4 screens")).to_be_visible()
    expect(names(page).first).to_have_text("dialog.png")

    page.get_by_role("checkbox").nth(0).click()
    page.get_by_role("checkbox").nth(2).click(modifiers=["Shift"])
    press(page, "Tag")
    page.keyboard.type("Keep\n")
    expect(page.locator(".card:visible", has_text="Keep")).to_have_count(3)
    page.get_by_role("checkbox").nth(3).click()
    press(page, "Delete")
    page.keyboard.press("Enter")  # It is on Cancel.
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(names(page)).to_have_count(3)
    press(page, "dialog.png", "link")
    press(page, "Remove the tag Keep")
    expect(page.get_by_role("button", name="Remove the tag Keep")).to_have_count(0)
    with Client(page.server.address) as lens:
        assert sorted([*screen.tags] for screen in lens.screens()) == [[], ["Keep"], ["Keep"]]


def test_a_long_library_has_only_the_cards_in_view_and_all_can_be_reached(visit, tmp_path):
    with closing(SqliteStore(tmp_path / "library")) as library:
        viewports = [synthetic_library.build_serialized_viewport(0)]
        library.add_screens(
            (synthetic_library.build_screen(n, viewports=viewports) for n in range(1200)),
            synthetic_library.MODELS,
        )
    page = visit(view="library")
    expect(names(page).first).to_have_text("1199")
    page.wait_for_function(
        "() => (scrollTo(0, 1e9), document.querySelector('.shelf li:last-child a').title === '/0')"
    )
    assert names(page).count() < 60


def test_markup_stays_text(visit, tmp_path):
    picture = draw_screen("welcome", 0).reduce(2)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 150, 540, 560), "white")
    pen.text((40, 300), "<b>Hello</b> <i>there</i>", "black", ImageFont.load_default(36))
    picture.save(file := io.BytesIO(), "PNG")
    page = visit(view="library")
    give(page, "drop", file.getvalue(), MARKUP)
    expect(names(page)).to_have_text([MARKUP])
    press(page, MARKUP, "link")
    press(page, "Tag")
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.get_by_role("button", name=f"Remove the tag {MARKUP}")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    for tab in ("Elements", "Tree"):
        press(page, tab, "tab")
        expect(page.get_by_role("tabpanel")).to_contain_text("Hello</b>")
    press(page, "Code", "tab")
    expect(page.frame_locator("iframe").get_by_text("Hello</b>")).to_be_visible()
    press(page, "Search", "link")
    page.get_by_label("Words on the screen").first.fill("hello")
    expect(names(page)).to_have_text([MARKUP])
    assert page.locator("img[src=x], i").count() == 0


def test_a_key_is_asked_for_and_failures_say_why(visit, filled, tmp_path):
    key = create_key(tmp_path / "keys", "reader", "read", 100)
    page = visit(filled, "library", SecurityConfig(api_keys=tmp_path / "keys"))
    page.get_by_label("API key").fill("wrong")
    press(page, "Use key")
    expect(page.get_by_text("does not know that key")).to_be_visible()
    page.get_by_label("API key").fill(key)
    press(page, "Use key")
    page.get_by_role("checkbox").first.click()
    press(page, "Tag")
    page.keyboard.type("mine\n")
    expect(page.get_by_role("dialog")).to_contain_text("requires scope 'write'")
    press(page, "OK")
    press(page, "Search", "link")
    give(page, "drop", b"<html>")
    expect(page.get_by_role("alert")).to_contain_text("It is a web page (HTML), not an image.")
    page.server.stop(0)
    press(page, "Try again")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_another_sites_page_cannot_change_the_library(visit, filled):
    page = visit(filled)
    with Client(page.server.address) as lens:
        doomed = lens.screens()[0].id
        other = page.context.new_page()
        other.route("**/other", lambda route: route.fulfill(body="<p>Another site"))
        other.goto(f"{page.server.url.replace('127.0.0.1', 'localhost')}/other")
        attempt = "address => fetch(address, {method: 'POST', mode: 'no-cors'}).catch(() => {})"
        other.evaluate(attempt, f"{page.server.url}/v1/DeleteScreens?ids={doomed}")
        assert lens.describe().screens == 6
        page.evaluate(attempt, f"/v1/DeleteScreens?ids={doomed}")
        assert lens.describe().screens == 5


def every_view(page, gallery):
    yield "start"
    give(page, "drop", (gallery / "sign-in-1.png").read_bytes())
    expect(names(page)).to_have_count(6)
    yield "search"
    press(page, "Inspect", "link")
    for tab in ("Elements", "Scores", "Tree", "Code", "Alt text", "Audit"):
        press(page, tab, "tab")
        expect(page.locator(".spinner:visible")).to_have_count(0)
        yield tab
    press(page, "Draw", "link")
    page.get_by_label("Next box").select_option("input_field")
    drag(page, (0.08, 0.36), (0.92, 0.43))
    expect(names(page)).to_have_count(2)
    yield "draw"
    press(page, "Library", "link")
    page.get_by_role("checkbox").first.click()
    yield "library"
    press(page, "Delete")
    yield "dialog"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 375)])
def test_every_view_is_accessible_and_fits(visit, filled, gallery, axe, scheme, width):
    page = visit(filled, color_scheme=scheme, viewport={"width": width, "height": 860})
    page.evaluate(axe)
    lens = Client(page.server.address)
    for view in every_view(page, gallery):
        # The preview is of the user's design, and runs no script.
        violations = page.evaluate("axe.run({iframes: false})")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in violations] == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view
        shown = page.screenshot(mask=[page.locator("img, iframe")])  # Users' designs have faults.
        assert [one.message for one in lens.audit(shown).findings] == [], view
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == scheme
    press(page, "Cancel")
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("body")).not_to_have_css("color-scheme", scheme)
