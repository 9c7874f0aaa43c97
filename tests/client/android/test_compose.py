"""Tests the detection of unlabelled Jetpack Compose icons, and the edits that label them."""

import random

import pytest

from screenlens.android.alt_text import build_labelling_plan
from screenlens.android.compose.kotlin_parser import KotlinFile
from tests.support.android_projects import (
    KOTLIN,
    FakeLabeller,
    build_composable,
    create_project,
    get_label_outcome,
    label_project_icons,
    write_labels,
)

ICON = "Icon(Icons.Filled.Search, null)"
BUTTON = f"IconButton(onClick = {{ go() }}) {{ {ICON} }}"
SCRIPT = "app/build.gradle.kts"


def wrap_in_button(icon):
    return f"IconButton(onClick = ::go) {{\n{icon}\n}}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (BUTTON, "written"),
        (
            wrap_in_button("Icon(contentDescription = null, imageVector = Icons.Default.Add)"),
            "written",
        ),
        (
            wrap_in_button("Icon(imageVector = Icons.Default.Add, null, tint = Color(0xFF000000))"),
            "written",
        ),
        (
            wrap_in_button("Image(painterResource(id = R.drawable.ic_search), /* a */ null)"),
            "written",
        ),
        (wrap_in_button("Icon(Icons.Filled.Search)"), "written"),
        (wrap_in_button(f"androidx.compose.material3.{ICON}"), "written"),
        (f"FloatingActionButton({{}}, content = {{ Box {{ {ICON} }} }})", "written"),
        (f"Box(Modifier.padding(4.dp).clickable {{ go() }}) {{ {ICON} }}", "written"),
        (f"val taps = Modifier.clickable {{ }}\nBox(taps) {{ {ICON} }}", "written"),
        ("Icon(Icons.Filled.Search, null, modifier = Modifier.clickable(onClick = a))", "written"),
        (f'Row(Modifier.clickable {{ }}) {{ Text("Row")\n{BUTTON} }}', "written"),
        (
            f"Scaffold(topBar = {{ TopAppBar(title = {{ Text(a) }}, actions = {{ {BUTTON} }}) }})",
            "written",
        ),
        (f"open = true\nopen()\n{BUTTON}", "written"),
        (wrap_in_button(f'if (busy) Text("Wait") else {ICON}'), "written"),
        (wrap_in_button(f'when {{\n a -> {ICON}\n else -> Icon(b, "B")\n}}'), "written"),
        (ICON, None),
        (f'Row {{ {ICON}\nText("Find") }}', None),
        (f'Button(onClick = a) {{ {ICON}\nText("Find") }}', None),
        (f"NavigationBarItem(true, a, icon = {{ {ICON} }}, label = {{ Text(b) }})", None),
        (f'IconButton(a, Modifier.semantics {{ contentDescription = "A" }}) {{ {ICON} }}', None),
        (f"IconButton(a, Modifier.clearAndSetSemantics {{ }}) {{ {ICON} }}", None),
        (f'Tile(onClick = a, label = "Find") {{ {ICON} }}', None),
        (wrap_in_button("Icon(Icons.Filled.Search, stringResource(R.string.find))"), None),
        (wrap_in_button('Icon(Icons.Filled.Search, if (a) null else "Find")'), None),
        (f'@Suppress("ContentDescription")\n{BUTTON}', None),
        (f'// {BUTTON}\nval text = """{BUTTON}"""', None),
        (wrap_in_button('Icon(Icons.Filled.Search, "")'), "set to nothing"),
        (
            wrap_in_button("Icon(if (a) Icons.Filled.Pause else Icons.Filled.Add, null)"),
            "while the app runs",
        ),
        (wrap_in_button("Icon(item.icon, null)"), "while the app runs"),
        (wrap_in_button(f"{ICON}\ncontent()"), "something else"),
        (wrap_in_button(f"{ICON}\nPrice(item)"), "something else"),
        (
            wrap_in_button("ShopIcon(Icons.Filled.Search, contentDescription = null)"),
            "not Compose's own",
        ),
    ],
)
def test_compose_icon_has_expected_outcome(tmp_path, body, expected):
    outcome = get_label_outcome(create_project(tmp_path, {KOTLIN: build_composable(body)}))
    assert outcome is None if expected is None else expected in outcome
    assert not [source for source in write_labels(tmp_path).unscanned if source.is_failure]
    assert not KotlinFile((tmp_path / KOTLIN).read_bytes()).root.has_error


def test_edit_changes_only_null_argument_and_imports(tmp_path):
    before = (
        "\ufeffpackage com.shop.ui\r\n\r\nimport androidx.compose.material3.Icon as Glyph\r\n"
        "import coil.A // é\r\n\r\n@Composable\r\nfun Cart() {\r\n\tRow {\r\n"
        '\t\tText("Größe")\r\n\t\tIconButton(a, Modifier.testTag("find")) {\r\n'
        "\t\t\tGlyph(painterResource(R.drawable.ic_search), null,)\r\n\t\t}\r\n\t}\r\n}"
    ).replace("import coil", "import com.shop.R\r\nimport coil")
    labeller = FakeLabeller()
    create_project(tmp_path, {KOTLIN: before})
    assert [(icon.id, icon.line) for icon in label_project_icons(tmp_path, labeller)] == [
        ("find", 12)
    ]
    (request,) = labeller.requests
    assert (request.class_name, request.screen, request.siblings[0].text) == (
        "IconButton",
        "Cart",
        "Größe",
    )
    assert request.image.startswith(b"<vector")
    write_labels(tmp_path)
    assert (tmp_path / KOTLIN).read_bytes().decode() == before.replace(
        "null", "stringResource(R.string.alt_search)"
    ).replace("import com.", "import androidx.compose.ui.res.stringResource\r\nimport com.")


@pytest.mark.parametrize(
    ("namespace", "imports", "extra_code", "call", "added"),
    [
        ("com.shop", "", "", "stringResource(R.", ["com.shop.R"]),
        ("com.shop.ui", "", "", "stringResource(R.", []),
        ("in.shop", "", "", "stringResource(R.", ["`in`.shop.R"]),
        ("com.shop", "import com.shop.R as Own", "", "stringResource(Own.", []),
        ("com.shop", "import com.core.R", "", "stringResource(ModuleR.", ["com.shop.R as ModuleR"]),
        ("com.shop.ui", "import android.R", "", "stringResource(com.shop.ui.R.", []),
        ("com.shop", "import com.shop.R", "fun <R> f() {}", "stringResource(com.shop.R.", []),
        ("com.shop.ui", "import moko.stringResource", "", "ui.res.stringResource(R.", []),
    ],
)
def test_edit_references_r_class_of_its_module(
    tmp_path, namespace, imports, extra_code, call, added
):
    before = build_composable(BUTTON, imports) + extra_code
    script = f"// namespace 'old.name'\nandroid {{ namespace '{namespace}' }}"
    write_labels(create_project(tmp_path, {KOTLIN: before, SCRIPT: script}))
    after = (tmp_path / KOTLIN).read_text()
    assert f"{call}string.alt_search)" in after
    new_lines = [line for line in after.splitlines() if line not in before.splitlines()]
    function = [] if "moko" in imports else ["androidx.compose.ui.res.stringResource"]
    assert sorted(new_lines[:-1]) == sorted(f"import {name}" for name in function + added)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (
            {SCRIPT: 'android { namespace = "$base.app" }', KOTLIN: build_composable(BUTTON)},
            "namespace",
        ),
        (
            {SCRIPT: 'android { namespace = "com" + name }', KOTLIN: build_composable(BUTTON)},
            "namespace",
        ),
        ({"app/src/commonMain/kotlin/A.kt": build_composable(BUTTON)}, "no R class"),
        (
            {
                KOTLIN: build_composable(
                    wrap_in_button("Image(a, contentDescription = null)"),
                    "import androidx.glance.Image",
                )
            },
            "not Compose's own",
        ),
    ],
)
def test_edit_that_might_not_compile_needs_review(tmp_path, files, reason):
    assert reason in get_label_outcome(create_project(tmp_path, files))


@pytest.mark.parametrize(("name", "expected"), [("ic_search", "written"), ("ic_far", "namespace")])
def test_namespace_is_inferred_from_imported_r_class(tmp_path, name, expected):
    body = wrap_in_button(f"Icon(painterResource(R.drawable.{name}), null)")
    create_project(tmp_path, {SCRIPT: None, KOTLIN: build_composable(body, "import com.shop.R")})
    assert expected in get_label_outcome(tmp_path)


def test_code_after_single_line_class_is_scanned_or_reported(tmp_path):
    text = build_composable(BUTTON).replace("@Composable\n", "class A { val b = 1 }\n@Composable\n")
    assert get_label_outcome(create_project(tmp_path, {KOTLIN: text})) == "written"
    plan = build_labelling_plan(
        create_project(tmp_path, {KOTLIN: text.replace("1 }", "1}")}), FakeLabeller()
    )
    assert plan.changes or [source.line for source in plan.unscanned] == [8]


def test_preview_functions_are_skipped(tmp_path):
    preview = f"@Preview(widthDp = 1)\n@Composable\nprivate fun A() = Theme {{ {BUTTON} }}\n"
    create_project(
        tmp_path, {KOTLIN: f"{preview}@OptIn(B::class)\n@Composable\nfun C() = {BUTTON}\n@D"}
    )
    assert [icon.line for icon in label_project_icons(tmp_path)] == [6]


def test_syntax_error_is_reported_and_other_functions_are_labelled(tmp_path):
    broken = f"@Composable\nfun Broken() {{\n    a = = 1\n    {BUTTON}\n}}\n"
    create_project(
        tmp_path, {KOTLIN: f"{build_composable(BUTTON)}class Short {{ val a = 1 }}\n{broken}"}
    )
    plan = write_labels(tmp_path)
    assert [(source.line, "does not parse" in source.reason) for source in plan.unscanned] == [
        (13, True)
    ]
    after = (tmp_path / KOTLIN).read_text()
    assert after.endswith(broken)
    assert after.count("R.string.alt_search") == 1


@pytest.mark.parametrize(
    ("body", "reason"),
    [("Box {" * 201 + "}" * 201, "nests deeper"), ("a()\n" + "/* " * 20_000, "unclosed comment")],
    ids=["nesting", "comments"],
)
def test_file_over_parser_limit_is_reported(tmp_path, body, reason):
    (source,) = build_labelling_plan(
        create_project(tmp_path, {KOTLIN: build_composable(body)}), FakeLabeller()
    ).unscanned
    assert reason in source.reason


def test_edits_to_mutated_kotlin_add_no_syntax_error(tmp_path):
    rng = random.Random(1)
    original = build_composable(
        f'Row(Modifier.size(4.dp).clickable {{ }}) {{\nText("a")\n{BUTTON}\n}}'
    )
    for _ in range(60):
        offset = rng.randrange(len(original))
        text = original[:offset] + rng.choice(['"', "{", "}", "(", ")", "@", ",", "", "\n"])
        text += original[offset + rng.randrange(4) :]
        for change in build_labelling_plan(
            create_project(tmp_path, {KOTLIN: text}), FakeLabeller()
        ).changes[1:]:
            was_broken = KotlinFile(change.old_content).root.has_error
            assert was_broken or not KotlinFile(change.build_new_content()).root.has_error
