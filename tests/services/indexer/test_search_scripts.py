"""Text search in scripts other than English's, and its compatibility with stored indexes."""

# ruff: noqa: RUF001

import unicodedata

import pytest

from screenlens_services.indexer.search.constraints import SearchConstraints
from screenlens_services.indexer.storage.tokenizer import tokenize_document, tokenize_query


def matches_query(screen_text, query):
    SearchConstraints(words=query)
    return set(tokenize_query(query)) <= tokenize_document(screen_text)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("screen_text", "query"),
    [
        *[("Đổi mật khẩu", query) for query in ("mật khẩu", "mat khau", "doi")],
        *[("Ειδοποιήσεις", query) for query in ("ΕΙΔΟΠΟΙΗΣΕΙΣ", "ειδοποιησεισ")],
        ("Учётный номер", "УЧЕТНЫЙ"),
        ("비밀번호를 입력하세요", "비밀번호"),
        ("알림 설정", "알림설정"),
        ("שָׁלוֹם", "שלום"),
        ("דוא״ל", 'דוא"ל'),
        ("الإِعْدَادَات", "الاعـــدادات"),
        ("الإعدادات", "إعدادات"),
        ("حساب کاربری", "كاربري"),
        *[("ثبت\u200cنام", query) for query in ("ثبتنام", "ثبت نام", "ثبت\u200cنام")],
        ("ثبت نام", "ثبت\u200cنام"),
        ("نسخه ۴۲", "42"),
        ("42", "٤٢"),
        ("पासवर्ड बदलें।", "बदलें"),
        ("เปลี่ยนรหัสผ่านใหม่", "รหัสผ่าน"),
        ("รหัส\nผ่าน", "รหัสผ่าน"),
        ("น้ำดื่ม", "น\u0e4d\u0e49า"),
    ],
)
def test_query_matches(screen_text, query, form):
    assert matches_query(screen_text, unicodedata.normalize(form, query))


@pytest.mark.parametrize(
    ("screen_text", "query"),
    [
        ("काम", "कम"),
        ("दिन", "दान"),
        ("किताब", "कि"),
        ("ป่า", "ปา"),
        ("กิน", "กัน"),
        ("ดี", "ด"),
        ("мой", "мои"),
        ("설정", "서점"),
    ],
)
def test_distinct_words_do_not_match(screen_text, query):
    assert not matches_query(screen_text, query)


def test_query_tokens_equal_those_that_version_0_6_stored():
    tokens = tokenize_query("Créer E-mails Łódź Γλώσσας 输入密码OK ガイド")
    assert tokens == [
        "creer",
        "email",
        "lodz",
        "γλωσσασ",
        "输入",
        "入密",
        "密码",
        "ok",
        "ガイ",
        "イド",
    ]
