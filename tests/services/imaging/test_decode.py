"""Tests of raster image decoding: formats, colour, transparency, orientation and corrupt files."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageDraw, ImageOps

from screenlens import Client, InvalidInput, LimitExceeded
from screenlens.demo.templates import draw_screen
from screenlens_services.imaging import colour, fast_decode
from screenlens_services.imaging.decode import decode_icon, decode_image, read_pixel_count
from screenlens_services.imaging.resize import resize_image
from tests.support.images import (
    HEIC_FILE,
    build_display_p3_profile,
    build_png_chunk,
    build_raw_png,
    encode_test_image,
)

SCREEN = draw_screen("places", 0).reduce(6)
PIXELS = np.asarray(SCREEN)
GREY = np.asarray(SCREEN.convert("L"))


def compute_mean_difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def build_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize(
    ("mode", "file_format", "options", "tolerance"),
    [
        ("RGB", "PNG", {}, 0),
        ("RGBA", "PNG", {}, 0),
        ("RGB", "BMP", {}, 0),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}, 0),
        ("RGBA", "TIFF", {}, 0),
        ("RGB", "WEBP", {"lossless": True}, 0),
        ("RGB", "GIF", {}, 2),
        ("RGB", "AVIF", {"speed": 10}, 4),
        ("RGB", "JPEG", {"progressive": True}, 4),
        ("CMYK", "JPEG", {}, 4),
        ("CMYK", "TIFF", {}, 0),
        ("LAB", "TIFF", {}, 2),
    ],
)
def test_each_format_decodes_within_tolerance(mode, file_format, options, tolerance):
    assert (
        compute_mean_difference(
            decode_image(encode_test_image(SCREEN.convert(mode), file_format, **options)), PIXELS
        )
        <= tolerance
    )


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "TIFF", "MPO"])
def test_animation_gives_its_first_frame(file_format):
    file = encode_test_image(
        SCREEN, file_format, save_all=True, append_images=[ImageOps.invert(SCREEN)]
    )
    assert compute_mean_difference(decode_image(file), PIXELS) < 4


@pytest.mark.parametrize(
    ("samples", "file_format"),
    [
        (GREY, "PNG"),
        (GREY.astype(np.uint16) * 257, "PNG"),
        (GREY.astype(np.uint16) * 257, "TIFF"),
        (GREY.astype(np.int32), "TIFF"),
        (GREY.astype(np.float32) / 255, "TIFF"),
    ],
)
def test_greyscale_of_any_depth_is_scaled_to_8_bits(samples, file_format):
    assert np.array_equal(
        decode_image(encode_test_image(samples, file_format)), np.dstack([GREY] * 3)
    )


def test_16_bit_and_interlaced_pngs_are_decoded():
    rows_16_bit = b"".join(b"\0" + row.repeat(2).tobytes() for row in PIXELS)
    assert np.array_equal(decode_image(build_raw_png(*SCREEN.size, rows_16_bit, depth=16)), PIXELS)
    # For an image one pixel wide and three high, Adam7 stores rows 0, 2 and 1.
    column = build_raw_png(1, 3, bytes([0, 1, 1, 1, 0, 3, 3, 3, 0, 2, 2, 2]), interlaced=True)
    assert decode_image(column)[:, 0, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(file_format, orientation):
    oriented = SCREEN.copy()
    oriented.getexif()[ExifTags.Base.Orientation] = orientation
    expected = np.asarray(ImageOps.exif_transpose(oriented))
    file = encode_test_image(SCREEN, file_format, exif=build_exif(orientation), speed=10)
    assert compute_mean_difference(decode_image(file), expected) < 4


def test_exif_after_png_pixel_data_is_applied():
    file = encode_test_image(SCREEN, "PNG")
    file = file[:-12] + build_png_chunk(b"eXIf", build_exif(3).tobytes()[6:]) + file[-12:]
    assert np.array_equal(decode_image(file), PIXELS[::-1, ::-1])


@pytest.mark.parametrize("damage", [{"exif": b"Exif\0\0nonsense"}, {"icc_profile": b"nonsense"}])
def test_corrupt_metadata_is_ignored(damage):
    assert np.array_equal(decode_image(encode_test_image(SCREEN, "PNG", **damage)), PIXELS)


@pytest.mark.parametrize("file_format", ["PNG", "TIFF"])
def test_display_p3_becomes_srgb(file_format):
    profile = build_display_p3_profile()
    # sRGB's red, as the CSS Color specification gives it in Display P3.
    red = encode_test_image(
        Image.new("RGB", (3, 3), (234, 51, 35)), file_format, icc_profile=profile
    )
    assert np.abs(decode_image(red)[1, 1] - np.array([255, 0, 0])).max() <= 3
    large = draw_screen("photos", 0).reduce(2)
    expected = ImageCms.profileToProfile(large, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert np.array_equal(
        decode_image(encode_test_image(large, file_format, icc_profile=profile)), expected
    )


@pytest.mark.parametrize(
    ("mode", "file_format"),
    [("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")],
)
@pytest.mark.parametrize(("foreground", "backdrop"), [(0, 255), (255, 18)])
def test_transparency_gets_a_contrasting_backdrop(mode, file_format, foreground, backdrop):
    icon = Image.new("RGBA", (24, 24), (foreground, foreground, foreground, 0))
    ImageDraw.Draw(icon).rectangle((8, 8, 16, 16), (foreground, foreground, foreground, 255))
    pixels = decode_image(encode_test_image(icon.convert(mode), file_format, lossless=True))
    assert (pixels[12, 12, 0], pixels[0, 0, 0]) == (foreground, backdrop)


@pytest.mark.parametrize(
    ("mode", "file_format"),
    [
        ("RGBA", "PNG"),
        ("LA", "PNG"),
        ("RGBA", "TIFF"),
        ("LA", "TIFF"),
        ("PA", "TIFF"),
        ("RGBA", "WEBP"),
        ("RGBA", "AVIF"),
    ],
)
def test_zero_alpha_over_intact_colours_gives_the_opaque_image(mode, file_format):
    def encode_with_alpha(alpha):
        image = SCREEN.convert("P").convert(mode)
        image.putalpha(alpha)
        return encode_test_image(image, file_format, lossless=True, exact=True, speed=10)

    transparent_file, opaque_file = encode_with_alpha(0), encode_with_alpha(255)
    assert np.array_equal(decode_image(transparent_file), decode_image(opaque_file))
    assert np.array_equal(decode_icon(transparent_file), decode_icon(opaque_file))


def test_zero_alpha_in_a_palette_gives_the_opaque_image():
    image = SCREEN.quantize(16)
    assert np.array_equal(
        decode_image(encode_test_image(image, "PNG", transparency=bytes(16))), image.convert("RGB")
    )


@pytest.mark.slow
def test_indexing_again_replaces_a_zero_alpha_image_stored_as_blank(tmp_path, monkeypatch):
    paths = [tmp_path / f"{name}.png" for name in ("places", "photos", "empty")]
    images = [SCREEN, draw_screen("photos", 0).resize(SCREEN.size), Image.new("RGB", SCREEN.size)]
    for path, image in zip(paths, images, strict=True):
        Image.merge("RGBA", [*image.split(), Image.new("L", image.size)]).save(path)
    with Client(library=tmp_path / "library") as client:
        with monkeypatch.context() as patch:  # As version 0.6.0 decoded them.
            patch.setattr(colour, "flatten_image", lambda *_: np.full_like(PIXELS, 255))
            assert len({result.id for result in client.index(paths)}) == 1
        results = list(client.index(paths))
        assert [result.outcome for result in results] == ["replaced", "replaced", "known"]
        assert [result.outcome for result in client.index(paths)] == ["known"] * 3
        assert client.search(encode_test_image(SCREEN, "PNG"))[0].id == results[0].id


@pytest.mark.parametrize("level", [0, 128, 255])
def test_an_empty_transparent_image_is_white(level):
    assert (
        decode_image(encode_test_image(Image.new("RGBA", (9, 9), (level, 0, level, 0)), "PNG"))
        == 255
    ).all()


def test_heif_is_upright_and_zero_alpha_is_ignored():
    pixels = decode_image(HEIC_FILE)
    assert pixels.shape == (64, 32, 3)
    assert compute_mean_difference(pixels[[8, -8], 16], np.array([(255, 0, 0), (0, 0, 255)])) < 4


def test_the_size_of_a_heif_file_is_checked_before_decoding():
    def resize_header(side):
        return HEIC_FILE.replace(
            b"ispe" + struct.pack(">3I", 0, 64, 64), b"ispe" + struct.pack(">3I", 0, side, side)
        ).replace(b"clap", b"free")

    assert read_pixel_count(resize_header(9000)) == 81_000_000
    # Bit 7 of a property index marks it essential, and the renamed `clap` is the fourth property.
    with pytest.raises(LimitExceeded, match="80,000,000 pixels"):
        decode_image(resize_header(9000).replace(b"\x84\x86", b"\x04\x86"))


def encode_cgbi(image, size=None, depth=8):
    """Encode an RGB or RGBA `image` as Xcode does, with its data split over two chunks."""
    has_alpha = image.mode == "RGBA"
    samples = np.asarray(image.convert("RGBa") if has_alpha else image)
    rows = b"".join(b"\0" + row.tobytes() for row in samples[..., [2, 1, 0, 3][: len(image.mode)]])
    deflated = zlib.compress(rows, wbits=-15)
    header = struct.pack(">IIBBBBB", *(size or image.size), depth, 6 if has_alpha else 2, 0, 0, 0)
    chunks = [
        (b"CgBI", b"\x50\x00\x20\x02"),
        (b"IHDR", header),
        (b"IDAT", deflated[:9]),
        (b"IDAT", deflated[9:]),
        (b"IEND", b""),
    ]
    return fast_decode.PNG_SIGNATURE + b"".join(build_png_chunk(*chunk) for chunk in chunks)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_an_xcode_png_gives_the_pixels_of_the_original(mode):
    assert np.array_equal(decode_image(encode_cgbi(SCREEN.convert(mode))), PIXELS)


def test_an_xcode_png_is_unpremultiplied():
    image = SCREEN.convert("RGBA")
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    assert (
        compute_mean_difference(
            decode_image(encode_cgbi(image)), decode_image(encode_test_image(image, "PNG"))
        )
        < 1
    )


def test_invalid_xcode_png_is_rejected():
    for file in (
        encode_cgbi(SCREEN)[:2000],
        encode_cgbi(SCREEN, (SCREEN.width, SCREEN.height + 1)),
    ):
        with pytest.raises(InvalidInput, match="truncated"):
            decode_image(file)
    with pytest.raises(InvalidInput, match=r"CgBI\) PNG must be 8-bit"):
        decode_image(encode_cgbi(SCREEN, depth=16))
    with pytest.raises(LimitExceeded, match="80,000,000 pixels"):
        decode_image(encode_cgbi(SCREEN, (9000, 9000)))


def test_transparent_colour_key_gets_the_backdrop():
    pixels = np.zeros((4, 4, 3), np.uint8)
    pixels[:2] = (255, 0, 255)
    assert (
        decode_image(encode_test_image(pixels, "PNG", transparency=(255, 0, 255)))[0, 0].tolist()
        == [255] * 3
    )


@pytest.mark.parametrize("seed", range(12))
def test_fast_decoders_match_pillow(seed):
    rng = np.random.default_rng(seed)
    image = SCREEN.resize(rng.integers(1, 400, 2).tolist())
    for file in (
        encode_test_image(image.convert(["RGB", "RGBA"][seed % 2]), "PNG"),
        encode_test_image(image, "JPEG", subsampling=seed % 3, progressive=seed % 2),
    ):
        header = Image.open(io.BytesIO(file))
        assert np.array_equal(fast_decode.try_fast_decode(header, file), header.convert("RGB"))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html><body>Not found</body></html>", "web page"),
        (b'<html><body><svg xmlns="http://www.w3.org/2000/svg"/></body></html>', "web page"),
        (b'<!doctype html><svg width="9" height="9"></svg>', "web page"),
        (b"<?xml version='1.0'?><hierarchy rotation='0'/>", "a view hierarchy dump"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image in a known format"),
        (b"Warning: more than one display\n" + encode_test_image(SCREEN, "PNG"), "31 extra bytes"),
        (encode_test_image(SCREEN, "PNG")[:20], "truncated"),
        (encode_test_image(SCREEN, "PNG")[:5000], "truncated"),
        (encode_test_image(SCREEN, "JPEG")[:5000], "truncated"),
        (encode_test_image(SCREEN, "WEBP")[:2000], "truncated"),
        (build_raw_png(4, 4, bytes(13)), "truncated"),
        (HEIC_FILE[:100], "HEIF image is damaged"),
        (HEIC_FILE[:750], "HEIF image is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_non_image_or_truncated_file_gets_a_specific_error(file, cause):
    with pytest.raises(InvalidInput, match=cause):
        decode_image(file)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_pixel_limit_is_checked_from_the_header(side):
    with pytest.raises(LimitExceeded, match="80,000,000 pixels"):
        decode_image(build_raw_png(side, side, b""))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF"])
def test_random_corruption_gives_pixels_or_an_input_error(file_format):
    rng = np.random.default_rng(0)
    file = np.frombuffer(
        encode_test_image(SCREEN.reduce(8), file_format, exif=build_exif(6)), np.uint8
    )
    for _ in range(150):
        damaged = file.copy()
        damaged[rng.integers(min(len(file), 400), size=2)] = rng.integers(256, size=2)
        try:
            pixels = decode_image(damaged.tobytes())
        except (InvalidInput, LimitExceeded):
            continue
        assert (pixels.dtype, pixels.ndim, pixels.shape[2]) == (np.uint8, 3, 3)


@pytest.mark.parametrize("width", [384, 500, 1080, 1535, 3000])
def test_resizing_keeps_every_thin_line(width):
    for x in range(100, 116):
        image = np.zeros((4, width, 3), np.uint8)
        image[:, x] = 255
        assert resize_image(image, 384, 4)[0, :, 0].sum() > 0.3 * 255 * 384 / width


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "CMYK"])
def test_flattening_in_bands_changes_no_pixel(mode, monkeypatch):
    noise = np.random.default_rng(0).integers(256, size=(37, 20, 4), dtype=np.uint8)
    image = Image.fromarray(noise).convert(mode)
    unbanded = [colour.flatten_image(image, None, as_icon) for as_icon in (False, True)]
    monkeypatch.setattr(colour, "_FLATTEN_BAND_PIXELS", 100)
    assert all(
        map(np.array_equal, (colour.flatten_image(image, None, n) for n in (False, True)), unbanded)
    )
