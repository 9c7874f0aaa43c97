"""Terms, keyboard letters and fonts of the scripts that words.json does not cover."""
# ruff: noqa: RUF001

from dataclasses import dataclass


@dataclass(frozen=True)
class WritingSystem:
    """What a screen needs to be rendered in one script.

    Attributes:
        fonts: Installed families, or Fontsource families in lower case.
        keyboard_rows: Three rows of letters, separated by spaces.
        terms: Comma-separated interface terms.
    """

    fonts: tuple[str, ...]
    keyboard_rows: str
    terms: str
    is_right_to_left: bool = False


QWERTY_ROWS = "qwertyuiop asdfghjkl zxcvbnm"
_EUROPEAN_FONTS = ("Roboto", "Inter", "Open Sans", "Liberation Sans")
WRITING_SYSTEMS = {
    "arabic": WritingSystem(
        ("noto-sans-arabic", "cairo", "DejaVu Sans"),
        "ضصثقفغعهخحج شسيبلاتنمكط ذءؤرىةوزظد",
        "الرئيسية,بحث,الملف الشخصي,الطلبات,الرسائل,المفضلة,حفظ,إلغاء,متابعة,إرسال,حذف,تعديل,"
        "مشاركة,اسم المستخدم,رقم الهاتف,العنوان,المدينة,سلة التسوق,عرض الكل,أخبار اليوم,"
        "الصور,المحفظة,إنشاء حساب جديد,تم,العروض الخاصة,تفاصيل الرحلة",
        is_right_to_left=True,
    ),
    "hebrew": WritingSystem(
        ("heebo", "Liberation Sans", "DejaVu Sans"),
        "קראטוןםפ שדגכעיחלךף זסבהנמצתץ",
        "בית,חיפוש,פרופיל,הזמנות,הודעות,מועדפים,שמירה,ביטול,המשך,שליחה,מחיקה,עריכה,שיתוף,"
        "שם משתמש,מספר טלפון,כתובת,עיר,סל קניות,הצג הכל,חדשות היום,תמונות,ארנק,הגדרות,"
        "יצירת חשבון חדש,סיום,פרטי הנסיעה",
        is_right_to_left=True,
    ),
    "cyrillic": WritingSystem(
        _EUROPEAN_FONTS,
        "йцукенгшщзх фывапролджэ ячсмитьбю",
        "Главная,Поиск,Профиль,Заказы,Сообщения,Избранное,Сохранить,Отмена,Далее,Отправить,"
        "Удалить,Изменить,Поделиться,Имя пользователя,Номер телефона,Адрес,Город,Корзина,"
        "Показать все,Новости дня,Фото,Кошелёк,Создать счёт,Готово,Детали поездки",
    ),
    "greek": WritingSystem(
        _EUROPEAN_FONTS,
        "ςερτυθιοπ ασδφγηξκλ ζχψωβνμ",
        "Αρχική,Αναζήτηση,Προφίλ,Παραγγελίες,Μηνύματα,Αγαπημένα,Άκυρο,Συνέχεια,Αποστολή,"
        "Επεξεργασία,Κοινή χρήση,Όνομα χρήστη,Τηλέφωνο,Διεύθυνση,Πόλη,Καλάθι,Προβολή όλων,"
        "Νέα της ημέρας,Εικόνες,Πορτοφόλι,Τέλος,Το ταξίδι μου",
    ),
    "vietnamese": WritingSystem(
        _EUROPEAN_FONTS,
        QWERTY_ROWS,
        "Trang chủ,Tìm kiếm,Hồ sơ,Tin nhắn,Yêu thích,Lưu,Hủy,Tiếp tục,Gửi,Xóa,Chỉnh sửa,"
        "Chia sẻ,Tên người dùng,Số điện thoại,Địa chỉ,Thành phố,Giỏ hàng,Xem tất cả,"
        "Tin mới,Hình ảnh,Ví tiền,Chi tiết chuyến đi",
    ),
    "korean": WritingSystem(
        ("Noto Sans CJK KR",),
        "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ ㅁㄴㅇㄹㅎㅗㅓㅏㅣ ㅋㅌㅊㅍㅠㅜㅡ",
        "홈,검색,내 정보,주문 내역,메시지,즐겨찾기,저장,취소,다음,보내기,삭제,편집,공유,"
        "사용자 이름,전화번호,주소,도시,장바구니,전체 보기,오늘의 뉴스,사진,지갑,완료",
    ),
    "japanese": WritingSystem(
        ("Noto Sans CJK JP",),
        QWERTY_ROWS,
        "ホーム,検索,マイページ,注文履歴,メッセージ,お気に入り,保存,キャンセル,次へ,送信する,"
        "削除,編集,共有,ユーザー名,電話番号,住所,カート,すべて見る,今日のニュース,写真,完了",
    ),
    "devanagari": WritingSystem(
        ("noto-sans-devanagari",),
        "कखगघचछजझटठ डढणतथदधनप फबभमयरल",
        "होम,खोजें,प्रोफ़ाइल,ऑर्डर,संदेश,पसंदीदा,सहेजें,रद्द करें,आगे बढ़ें,भेजें,हटाएं,"
        "बदलें,शेयर करें,नाम,फ़ोन नंबर,पता,शहर,सभी देखें,आज की खबरें,तस्वीरें,हो गया",
    ),
    "thai": WritingSystem(
        ("noto-sans-thai",),
        "ภถคตจขชพรน ฟหกดสวงยบ ผปแอทมใ",
        "หน้าแรก,ค้นหา,โปรไฟล์,คำสั่งซื้อ,ข้อความ,รายการโปรด,บันทึก,ยกเลิก,ถัดไป,ส่ง,ลบ,"
        "แก้ไข,แชร์,ชื่อผู้ใช้,เบอร์โทร,ที่อยู่,เมือง,ตะกร้า,ดูทั้งหมด,ข่าววันนี้,รูปภาพ",
    ),
}
"""The keys of the scripts with Fontsource families are also the names of their subsets."""
