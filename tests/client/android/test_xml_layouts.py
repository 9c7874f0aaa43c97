"""Tests which icons of layouts and menus need labels, and the context sent to the labeller."""

import pytest

from screenlens.android.alt_text import build_labelling_plan
from screenlens.common.errors import NotFound
from tests.support.android_projects import (
    ANDROID,
    KOTLIN,
    LAYOUT,
    RES,
    SEARCH_VECTOR,
    STRINGS,
    FakeLabeller,
    build_button,
    build_layout,
    build_values,
    create_project,
    get_label_outcome,
    label_project_icons,
    write_labels,
)
from tests.support.platforms import needs_symlinks

SEARCH = '"@drawable/ic_search"'
IMAGE = f"<ImageView android:src={SEARCH}/>"
STYLES = build_values(
    """<style name="Said"><item name="android:contentDescription">Find</item></style>
    <style name="Said.Small"/> <style name="Heir" parent="@style/Said.Small"/>
    <style name="Cut.Off" parent=""/> <style name="Ring" parent="Ring"/>
    <style name="Flat" parent="Widget.AppCompat.ImageButton"/>
    <style name="Foreign" parent="Acme.Button"/>"""
)


def wrap_in_tappable(children):
    return f'<FrameLayout android:clickable="true">{children}</FrameLayout>'


@pytest.mark.parametrize(
    ("children", "expected"),
    [
        (build_button(), "written"),
        (IMAGE, "written"),
        (f"<androidx.appcompat.widget.AppCompatImageButton app:srcCompat={SEARCH}/>", "written"),
        (f"<com.google.x.FloatingActionButton app:srcCompat={SEARCH}/>", "written"),
        (f"<com.google.x.MaterialButton app:icon={SEARCH}/>", "written"),
        (f'<view class="android.widget.ImageButton" android:background={SEARCH}/>', "written"),
        (f'<com.google.x.MaterialButton app:icon={SEARCH} android:text="Find"/>', None),
        (f'<com.google.x.MaterialButton app:icon={SEARCH} tools:text="Find"/>', None),
        (f"<Toolbar android:navigationIcon={SEARCH}/>", "written"),
        (f'<x.Toolbar app:navigationIcon={SEARCH} app:navigationContentDescription="Up"/>', None),
        (f'<x.TextInputLayout app:endIconMode="custom" app:endIconDrawable={SEARCH}/>', "written"),
        (f'<x.TextInputLayout app:endIconMode="clear_text" app:endIconDrawable={SEARCH}/>', None),
        (build_button(attributes='android:contentDescription="Find"'), None),
        (build_button(attributes='android:contentDescription="@string/from_a_library"'), None),
        (build_button(attributes='android:contentDescription="@{item.name}"'), None),
        (build_button(attributes='tools:contentDescription="Find"'), "written"),
        (build_button(attributes='android:contentDescription="@null"'), "set to nothing"),
        (build_button(attributes='android:contentDescription=" "'), "set to nothing"),
        (f'<ImageView android:src={SEARCH} android:contentDescription="@null"/>', None),
        ('<ImageView android:src="#ccc"/>', None),
        ('<ImageButton android:src="@{item.icon}"/>', "while the app runs"),
        (f"<ImageButton tools:src={SEARCH}/>", "while the app runs"),
        (build_button(attributes='style="@style/Heir"'), None),
        (build_button(attributes='style="@style/Cut.Off"'), "written"),
        (build_button(attributes='style="@style/Flat"'), "written"),
        (build_button(attributes='style="?attr/materialIconButtonStyle"'), "written"),
        (build_button(attributes='style="@style/Foreign"'), "its style"),
        (build_button(attributes='style="@style/Ring"'), "its style"),
        (build_button(attributes='tools:ignore="RtlHardcoded, ContentDescription"'), None),
        (build_button(attributes='tools:ignore="RtlHardcoded"'), "written"),
        (f'<FrameLayout tools:ignore="all">{build_button()}</FrameLayout>', None),
        (build_button(attributes='android:importantForAccessibility="no"'), None),
        (f'<Box android:importantForAccessibility="no">{build_button()}</Box>', "written"),
        (
            f'<Box android:importantForAccessibility="noHideDescendants">{build_button()}</Box>',
            None,
        ),
        (f'<TextView android:labelFor="@id/search"/>{build_button()}', None),
        (wrap_in_tappable(IMAGE), "written"),
        (wrap_in_tappable(f'{IMAGE}<Box><TextView android:text="Find"/></Box>'), None),
        (wrap_in_tappable(f'{IMAGE}<Button android:text="Other"/>'), "written"),
        (wrap_in_tappable(f'{build_button()}<TextView android:text="Row"/>'), "written"),
        (wrap_in_tappable(f"{IMAGE}<com.shop.Price/>"), "something else"),
        (wrap_in_tappable(f'{IMAGE}<include layout="@layout/caption"/>'), None),
        (
            wrap_in_tappable('<include layout="@layout/caption"/><include layout="@layout/mark"/>'),
            None,
        ),
        (wrap_in_tappable(f'{IMAGE}<include layout="@layout/absent"/>'), "something else"),
        (f"<!-- {build_button()} -->", None),
    ],
)
def test_layout_icon_has_expected_outcome(tmp_path, children, expected):
    files = {
        LAYOUT: build_layout(children),
        f"{RES}/values/styles.xml": STYLES,
        f"{RES}/layout/caption.xml": build_layout('<TextView android:text="Find"/>', "merge"),
        f"{RES}/layout/mark.xml": build_layout(IMAGE, "merge") if "/mark" in children else None,
    }
    outcome = get_label_outcome(create_project(tmp_path, files))
    assert outcome is None if expected is None else expected in outcome


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("binding.searchButton.contentDescription = text", None),
        ("binding.searchButton.apply {\n if (a) { contentDescription = b }\n}", None),
        ("with(binding.searchButton) { contentDescription = b }", None),
        ("binding.searchButton?.let { v -> v.contentDescription = b }", None),
        ("findViewById<View>(R.id.search_button).contentDescription = a", None),
        ("(findViewById(R.id.search_button) as ImageButton).contentDescription = a", None),
        ("val v: View = findViewById(R.id.search_button)\nv.contentDescription = a", None),
        ("v = (View) findViewById(R.id.search_button);\nv.setContentDescription(a);", None),
        ("val v by lazy { findViewById(R.id.search_button) }\nv.contentDescription = a", None),
        ("val v = binding.searchButton\nv.contentDescription = a", None),
        ("views.setContentDescription(R.id.search_button, a)", None),
        ("// binding.searchButton.contentDescription = text", "written"),
        ("if (binding.searchButton.contentDescription == a) b()", "written"),
        ("binding.searchButton.setOnClickListener { binding.b.contentDescription = a }", "written"),
        ("binding.other.setContentDescription(searchButton)", "written"),
        ("binding.searchButton.setImageResource(R.drawable.close)", "while the app runs"),
    ],
)
def test_code_assignment_changes_outcome(tmp_path, code, expected):
    outcome = get_label_outcome(
        create_project(
            tmp_path, {LAYOUT: build_layout(build_button("search_button")), KOTLIN: code}
        )
    )
    assert outcome is None if expected is None else expected in outcome


def test_code_assignment_applies_to_referenced_layout(tmp_path):
    assignment = "findViewById<View>(R.id.search).contentDescription = a"
    files = {
        LAYOUT: build_layout(build_button()),
        f"{RES}/layout/cart.xml": build_layout(build_button()),
    }
    create_project(tmp_path, files | {KOTLIN: f"setContentView(R.layout.home)\n{assignment}"})
    assert [(icon.file[-8:], icon.review) for icon in label_project_icons(tmp_path)] == [
        ("cart.xml", "")
    ]
    create_project(tmp_path, {KOTLIN: assignment})
    assert ["code" in icon.review for icon in label_project_icons(tmp_path)] == [True, True]


def test_toolbar_labelled_by_action_bar_or_theme_needs_no_label(tmp_path):
    toolbar = build_layout(f'<x.Toolbar android:id="@+id/bar" app:navigationIcon={SEARCH}/>')
    code = {LAYOUT: toolbar, KOTLIN: "setSupportActionBar(binding.bar)"}
    assert get_label_outcome(create_project(tmp_path / "code", code)) is None
    theme = {
        LAYOUT: toolbar,
        "app/src/main/AndroidManifest.xml": build_layout(
            '<a android:theme="@style/T"/>', "manifest"
        ),
        f"{RES}/values/themes.xml": build_values(
            '<style name="T"><item name="toolbarStyle">@style/Bar</item></style>'
            '<style name="Bar"><item name="navigationContentDescription">Up</item></style>'
        ),
    }
    assert get_label_outcome(create_project(tmp_path / "theme", theme)) is None


@pytest.mark.parametrize(
    ("item", "added"),
    [
        ('app:showAsAction="always"', "app:contentDescription"),
        ('android:showAsAction="always"', "android:contentDescription"),
        ('android:title="@string/app_name"', None),
    ],
)
def test_menu_label_uses_attribute_of_its_inflater(tmp_path, item, added):
    menu = f"{RES}/menu/top.xml"
    write_labels(
        create_project(
            tmp_path, {menu: build_layout(f"<item android:icon={SEARCH} {item}/>", "menu")}
        )
    )
    text = (tmp_path / menu).read_text()
    assert f'{added}="@string/alt_search"' in text if added else "alt_" not in text


def test_labeller_receives_icon_context(tmp_path):
    children = f"""<data><variable name="a" type="B"/></data>
        <LinearLayout android:id="@+id/row">
        <Space/><TextView android:id="@+id/title" android:text="@string/app_name"/>
        {build_button()}</LinearLayout>"""
    labeller = FakeLabeller()
    create_project(
        tmp_path, {f"{RES}/layout-sw600dp-land/home.xml": build_layout(children, "layout")}
    )
    (label,) = label_project_icons(tmp_path, labeller)
    (request,) = labeller.requests
    assert (label.id, label.line) == ("search", 5)
    assert (request.class_name, request.drawable, request.screen) == (
        "ImageButton",
        "ic_search",
        "home",
    )
    assert (request.tappable, request.parent.resource_id) == (True, "row")
    assert [(sibling.class_name, sibling.text) for sibling in request.siblings] == [
        ("TextView", "Shop"),
        ("Space", ""),
    ]


def build_wrapper(tag, children="", attributes=""):
    return f"<{tag} {ANDROID} {attributes}>{children}</{tag}>"


PRESSED = '<item android:state_pressed="true" android:drawable="@drawable/other"/>'
ITEM = f"<item android:drawable={SEARCH}/>"


@pytest.mark.parametrize(
    ("files", "review"),
    [
        ({"drawable/ic_a.xml": build_wrapper("selector", PRESSED + ITEM)}, ""),
        (
            {
                "drawable/ic_a.xml": build_wrapper(
                    "selector", PRESSED.replace("pressed", "checked") + ITEM
                )
            },
            "its picture changes with its state",
        ),
        ({"drawable/ic_a.xml": build_wrapper("layer-list", f"<item><shape/></item>{ITEM}")}, ""),
        ({"drawable/ic_a.xml": build_wrapper("layer-list", f"<item>{SEARCH_VECTOR}</item>")}, ""),
        ({"drawable-v21/ic_a.xml": build_wrapper("inset", "", f"android:drawable={SEARCH}")}, ""),
        ({"values/a.xml": build_values(f'<drawable name="ic_a">{SEARCH[1:-1]}</drawable>')}, ""),
        (
            {
                "values/a.xml": build_values(
                    f'<item type="drawable" name="ic_a">{SEARCH[1:-1]}</item>'
                )
            },
            "",
        ),
    ],
)
def test_drawable_wrappers_resolve_to_image(tmp_path, files, review):
    files = {f"{RES}/{name}": content for name, content in files.items()}
    labeller = FakeLabeller()
    create_project(
        tmp_path,
        {LAYOUT: build_layout(build_button("a")), f"{RES}/drawable/other.png": b"other", **files},
    )
    assert [icon.review for icon in label_project_icons(tmp_path, labeller)] == [review]
    assert labeller.requests[0].image.startswith(b"<vector")
    assert b"M14.5,14.5L21,21" in labeller.requests[0].image


def test_labeller_receives_densest_bitmap_and_inlined_vector(tmp_path):
    files = {f"{RES}/drawable-{dpi}dpi/ic_a.png": dpi for dpi in ("m", "h", "xxh", "xh")}
    files[f"{RES}/drawable/ic_b.xml"] = SEARCH_VECTOR.replace("#000", "@color/ink")
    files["core/src/main/res/values/colors.xml"] = build_values('<color name="ink">#123456</color>')
    labeller = FakeLabeller()
    label_project_icons(
        create_project(
            tmp_path, files | {LAYOUT: build_layout(build_button("a") + build_button("b"))}
        ),
        labeller,
    )
    assert labeller.requests[0].image == b"xxh"
    assert b'strokeColor="#123456"' in labeller.requests[1].image


@needs_symlinks
def test_invalid_files_are_reported_and_scan_continues(tmp_path):
    files = {
        LAYOUT: build_layout(f'{build_button("absent")}\n<include layout="@layout/home"/>'),
        f"{RES}/layout/cut.xml": build_layout(build_button())[:-9],
        f"{RES}/layout/deep.xml": "<a>" * 201 + "</a>" * 201,
        f"{RES}/layout/empty.xml": "",
        f"{RES}/layout/huge.xml": b" " * (4 * 2**20 + 1),
        f"{RES}/layout/japanese.xml": '<?xml version="1.0" encoding="Shift_JIS"?><a/>',
        KOTLIN: "fun f() {}".encode("utf-16"),
    }
    create_project(tmp_path, files)
    (tmp_path / RES / "layout/link.xml").symlink_to("nowhere")
    plan = build_labelling_plan(tmp_path, FakeLabeller())
    assert sorted(
        (source.file.rpartition("/")[2], source.line, source.reason) for source in plan.unscanned
    ) == [
        ("Home.kt", 0, "it is not UTF-8 text"),
        ("cut.xml", 0, "it is not well-formed XML: unclosed token, line 3"),
        ("deep.xml", 0, "it nests deeper than the limit of 200 levels"),
        ("empty.xml", 0, "it is not well-formed XML: no element found, line 1"),
        ("home.xml", 2, "@drawable/ic_absent was not found, so only its name was used"),
        ("home.xml", 3, "@layout/home leads to a ring of includes"),
        ("huge.xml", 0, "it is over the limit of 4 MiB"),
        ("japanese.xml", 0, "its encoding is Shift_JIS: save it as UTF-8"),
        ("link.xml", 0, "it is a broken link, or not a plain file"),
    ]
    assert [icon.alt_text for file_icons in plan.icons.values() for icon in file_icons] == [
        "Absent"
    ]


def test_repeated_includes_are_not_expanded_exponentially(tmp_path):
    files = {
        f"{RES}/layout/l{index}.xml": build_layout(2 * f'<include layout="@layout/l{index + 1}"/>')
        for index in range(60)
    }
    assert (
        get_label_outcome(
            create_project(
                tmp_path, files | {f"{RES}/layout/l60.xml": build_layout(build_button())}
            )
        )
        == "written"
    )


def test_build_output_is_skipped_but_same_named_packages_are_scanned(tmp_path):
    skipped = [
        "app/build/intermediates/res",
        "app/src/androidTest/res",
        "node_modules/a/res",
        ".x/res",
    ]
    files = {
        f"{res}/layout/a.xml": build_layout(build_button())
        for res in [*skipped, "out/src/main/res"]
    }
    files |= {"out/build.gradle": "", "app/src/main/java/com/build/A.kt": ""}
    plan = build_labelling_plan(create_project(tmp_path, files), FakeLabeller())
    assert [file.removeprefix(f"{tmp_path}/") for file in plan.icons] == [
        "app/src/main/java/com/build/A.kt",
        "out/src/main/res/layout/a.xml",
    ]


def test_directory_without_android_sources_raises_not_found(tmp_path):
    (tmp_path / "shot.png").touch()
    with pytest.raises(NotFound, match="no Android resources or Kotlin sources"):
        label_project_icons(tmp_path)


@pytest.mark.parametrize(
    ("attributes", "texts", "is_english"),
    [
        ("", ["Cancel", "Café", "Sign in to your account"], True),
        ("", ["Shop"], True),
        ("", ["Shop", "Abbrechen", "Bitte melden Sie sich an"], False),
        ("", ["Shop", "设置", "取消"], False),
        (' xmlns:t="http://schemas.android.com/tools" t:locale="sw"', ["Cancel"], False),
    ],
)
def test_label_needs_review_in_non_english_module(tmp_path, attributes, texts, is_english):
    strings = "".join(
        f'<string name="s{index}">{text}</string>' for index, text in enumerate(texts)
    )
    create_project(
        tmp_path, {LAYOUT: build_layout(build_button()), STRINGS: build_values(strings, attributes)}
    )
    assert ("not in English" in get_label_outcome(tmp_path)) != is_english
    assert label_project_icons(tmp_path, english=True)[0].review == ""
