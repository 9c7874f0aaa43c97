"""Generated code, the audit and screen parsing for text that is not Latin."""

import re

import numpy as np
import pytest

from screenlens_services.core.layout import Layout
from screenlens_services.generator.audit.checks import audit_screen
from screenlens_services.generator.codegen import font_metrics
from screenlens_services.generator.codegen.identifiers import make_slug
from screenlens_services.generator.screen_parsing.screen import ParsedScreen
from screenlens_services.generator.writing_systems import detect_language
from tests.support.code_rendering import (
    match_boxes,
    open_offline_page,
    render_html,
    run_aapt,
)
from tests.support.drawn_screens import BLUE, RED, DrawnScreen
from tests.support.kotlin import parse_kotlin

FAINT = (187, 187, 187)


def draw_arabic_screen():
    """Draw rows that start on the right. Latin glyphs of a similar width replace the Arabic."""
    screen = DrawnScreen()
    for row, text in enumerate(("كلمة المرور", "الإشعارات", "+1 555 0100", "المساعدة")):
        top = 100 + 48 * row
        screen.draw_shape("icon", (320, top, 344, top + 24), RED, 12)
        screen.draw_text(text, (304, top + 2), drawn_text="Typography", anchor="ra")
    screen.draw_shape("button", (20, 400, 140, 448), BLUE, 8, text="OK")
    screen.draw_text("OK", (68, 414), colour="white")
    return screen


def to_parsed_screen(screen):
    layout = Layout.from_rows(*screen.image.size, screen.rows)
    return ParsedScreen(np.asarray(screen.image), layout, screen.texts, "mobile")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Đổi mật khẩu", "vi"),
        ("Ρυθμίσεις", "el"),
        ("비밀번호 변경 OK", "ko"),
        ("การตั้งค่า", "th"),
        ("設定を開く", "ja"),
        ("הגדרות", "he"),
        ("كلمة المرور", "ar"),
        ("تغییر گذرواژه", "fa"),
        ("Изменить личные данные", "ru"),
        ("Українська мова", "uk"),
        *[(text, "") for text in ("Настройки", "Құпия сөзді өзгерту", "پاس ورڈ تبدیل کریں")],
        *[(text, "") for text in ("सेटिंग", "设置密码", "Settings", "5 μm", "Ẹ káàbọ̀", "")],
        ("English\nDeutsch\nFrançais\nItaliano\nTiếng Việt\nไทย", ""),
    ],
)
def test_language_is_set_only_if_the_letters_identify_it(text, language):
    assert detect_language(text) == language


def test_right_to_left_html_renders_at_the_original_boxes(tmp_path):
    screen = draw_arabic_screen()
    files = screen.generate_code("html")
    html = files["index.html"].decode()
    assert '<html lang="ar" dir="rtl">' in html
    assert '<span dir="ltr">+1 555 0100</span>' in html
    assert html.index("<img") < html.index("كلمة")
    with open_offline_page() as page:
        rendering = render_html(page, files, tmp_path, *screen.image.size)
        text_box = page.get_by_text("الإشعارات").bounding_box()
    boxes = np.float32([row[2:] for row in screen.rows if row[0] != "text"])
    assert match_boxes(boxes, rendering.boxes).all()
    # The text's width depends on the installed fonts, but its start edge does not.
    assert text_box["x"] + text_box["width"] == pytest.approx(304, abs=4)


def test_right_to_left_android_code_is_mirrored_once(tmp_path):
    screen = draw_arabic_screen()
    files = screen.generate_code("android")
    layout = files["res/layout/screen.xml"].decode()
    assert layout.count('layoutDirection="rtl"') == 1
    assert layout.index("<ImageView") < layout.index("<TextView")
    assert 'textDirection="ltr"' in layout
    assert len(set(re.findall(r"@string/\w+", layout))) == 5
    assert run_aapt(files, tmp_path).returncode == 0
    source = screen.generate_code("compose")["Screen.kt"]
    assert source.count(b"provides LayoutDirection.Rtl") == 1
    assert source.index(b"Image(") < source.index(b"Text(")
    assert not parse_kotlin(source).has_error


def test_slug_keeps_accented_letters():
    assert make_slug("Đổi mật khẩu", "_") == "doi_mat_khau"


def test_width_allows_for_joined_letters_and_combining_marks():
    assert font_metrics.measure_width("ببب", False) < 2 * font_metrics.measure_width("ب", False)
    assert font_metrics.measure_width("ที่", False) == font_metrics.measure_width("ท", False)


def test_unread_lines_are_checked_for_contrast_but_graphics_are_not():
    screen = DrawnScreen()
    screen.draw_text("", (20, 100), 24, drawn_text="Notifications")
    screen.draw_text("", (20, 150), 24, FAINT, drawn_text="Notifications")
    screen.draw_shape("text", (20, 200, 44, 224), FAINT, 12)
    screen.draw_shape("", (22, 252, 178, 266), FAINT, 4)
    screen.add_element("text", (16, 244, 184, 274))
    for left in range(20, 170, 30):
        screen.pen.regular_polygon((left + 10, 310, 10), 5, fill=FAINT)
    screen.add_element("text", (16, 296, 170, 324))
    report = audit_screen(to_parsed_screen(screen), None, 160, lambda: None)
    (finding,) = report.findings
    assert finding.message.startswith("This text is #B")
    assert finding.box == screen.rows[1][2:]
    assert "low-contrast" not in [finding.rule for finding in report.inconclusive]
