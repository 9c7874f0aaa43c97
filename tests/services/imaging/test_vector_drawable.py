"""Tests of rendering Android vector drawables, and of decoding icons."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from screenlens import InvalidInput, LimitExceeded
from screenlens_services.imaging import worker_pool
from screenlens_services.imaging.decode import decode_icon, decode_image
from tests.support.images import encode_test_image

WHITE, RED, BLUE, DARK = (255, 255, 255), (255, 0, 0), (0, 0, 255), (18, 18, 18)
FULL_SQUARE, CORNER = "M0,0h8v8h-8z", "M0,0h4v4h-4z"
GRADIENT = (
    f'<path a:pathData="{FULL_SQUARE}"><aapt:attr name="android:fillColor">{{}}</aapt:attr></path>'
).format


def build_vector(body, attributes=""):
    return (
        '<?xml version="1.0"?>\r\n<!-- A licence -->\r\n'
        '<vector xmlns:a="http://schemas.android.com/apk/res/android" '
        'xmlns:aapt="http://schemas.android.com/aapt" a:width="24dp" a:height="24dip" '
        f'a:viewportWidth="8" a:viewportHeight="8.0" {attributes}>{body}</vector>'
    ).encode()


def build_path(path_data=CORNER, fill="#f00", more=""):
    return f'<path a:pathData="{path_data}" a:fillColor="{fill}" {more}/>'


def sample_quadrants(file):
    return [
        tuple(map(int, pixel)) for pixel in decode_image(file)[128::256, 128::256].reshape(4, 3)
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (build_path(), [RED, WHITE, WHITE, WHITE]),
        (build_path(fill="#FF0000FF"), [BLUE, WHITE, WHITE, WHITE]),
        (build_path(fill="#0f00") + f'<path a:pathData="{FULL_SQUARE}"/>', [WHITE] * 4),
        (
            build_path(FULL_SQUARE, "@android:color/transparent") + build_path(),
            [RED, WHITE, WHITE, WHITE],
        ),
        (build_path(fill="@android:color/white"), [WHITE, DARK, DARK, DARK]),
        (build_path(FULL_SQUARE + CORNER, more='a:fillType="evenOdd"'), [WHITE, RED, RED, RED]),
        (
            build_path("M0,6h8", "@null", 'a:strokeColor="#00f" a:strokeWidth="2"'),
            [WHITE, WHITE, BLUE, BLUE],
        ),
        (
            f'<group a:rotation="90" a:pivotX="4" a:pivotY="4">{build_path()}</group>',
            [WHITE, RED, WHITE, WHITE],
        ),
        (
            f'<group a:scaleX="2" a:rotation="90" a:translateX="8">{build_path()}</group>',
            [WHITE, RED, WHITE, RED],
        ),
        (
            f'<group>{build_path(FULL_SQUARE)}<clip-path a:pathData="{CORNER}"/>'
            f"{build_path(FULL_SQUARE, '#00f')}</group>" + build_path("M4,4h4v4h-4z", "#00f"),
            [BLUE, RED, RED, BLUE],
        ),
        (
            GRADIENT('<gradient a:startX="3" a:endX="5" a:startColor="#f00" a:endColor="#00f"/>'),
            [RED, BLUE, RED, BLUE],
        ),
        (
            GRADIENT(
                '<gradient a:type="radial" a:centerX="2" a:centerY="2" a:gradientRadius="3">'
                '<item a:offset="0.5" a:color="#00f"/><item a:offset="1" a:color="#f00"/>'
                "</gradient>"
            ),
            [BLUE, RED, RED, RED],
        ),
    ],
)
def test_vector_drawable_renders_as_on_android(body, expected):
    assert sample_quadrants(build_vector(body)) == expected


def test_tint_replaces_colours_and_preserves_alpha():
    half = build_path("M4,0h4v4h-4z", "#fff", 'a:fillAlpha="0.5"')
    solid, translucent, *_ = sample_quadrants(build_vector(build_path() + half, 'a:tint="#00f"'))
    assert solid == BLUE
    assert translucent == pytest.approx((127, 127, 255), abs=1)


def test_unresolved_colour_references_get_distinct_colours():
    body = build_path("M0,0h8v4h-8z", "?attr/colorPrimary") + build_path(fill="@color/on_primary")
    glyph, plate, backdrop, _ = sample_quadrants(build_vector(body))
    assert min(np.diff(sorted([glyph[0], plate[0], backdrop[0]]))) > 60


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"<selector><item/></selector>", "not <selector>"),
        (b"<vector/>", "no viewportWidth"),
        (build_vector(build_path("@string/heart")), "in another file"),
        (build_vector(build_path(fill="red")), "colour 'red'"),
        (build_vector('<group a:rotation="1e999"/>'), "rotation, '1e999', is not a number"),
        (build_vector(build_path())[:-5], "vector drawable is damaged"),
        (build_vector(f'<clip-path a:pathData="{FULL_SQUARE}"/>' * 2000), "200 deep"),
    ],
)
def test_invalid_drawable_gets_a_specific_error(file, cause):
    with pytest.raises((InvalidInput, LimitExceeded), match=cause):
        decode_image(file)


def test_random_corruption_gives_pixels_or_an_input_error():
    original = build_vector(
        f'<group a:scaleX="2.5">{build_path()}</group>' + GRADIENT('<gradient a:endX="5"/>')
    )
    rng, rendered_count = random.Random(0), 0
    for _ in range(150):
        file = bytearray(original)
        file[rng.randrange(150, len(file))] = rng.choice(b'0-9e.#@"<z ')
        try:
            rendered_count += decode_icon(bytes(file)).shape[2] == 3
        except InvalidInput:
            continue
    assert 10 < rendered_count < 150


def test_worker_processes_are_reused_and_replaced_when_killed():
    def render_red_level(level):
        return decode_icon(build_vector(build_path(FULL_SQUARE, f"#{level:02x}0000")))[40, 40, 0]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(render_red_level, range(60))) == list(range(60))
    processes = {worker.process for worker in worker_pool._pool.workers}
    assert render_red_level(7) == 7
    assert processes == {worker.process for worker in worker_pool._pool.workers} != set()
    for process in processes:
        process.kill()
        process.wait()
    assert render_red_level(9) == 9


def test_white_icon_with_a_shadow_gets_a_dark_backdrop():
    shadow = Image.new("RGBA", (48, 48))
    ImageDraw.Draw(shadow).ellipse((0, 0, 47, 47), (0, 0, 0, 90))
    icon = shadow.filter(ImageFilter.GaussianBlur(1))
    ImageDraw.Draw(icon).ellipse((3, 3, 44, 44), "white")
    pixels = decode_icon(encode_test_image(icon, "PNG"))
    assert tuple(pixels[30, 30]) == WHITE
    assert (pixels[0] == DARK).all()
