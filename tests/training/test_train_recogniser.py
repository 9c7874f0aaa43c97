"""Training and evaluating the text recogniser, and the offline page renderer."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
from PIL import ImageFont
from typer.testing import CliRunner

from screenlens_services.detector.ocr.language_model import SYMBOL_BITS, NgramModel
from screenlens_services.detector.ocr.line_images import LINE_HEIGHT, normalise_line
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.detector.ocr.strips import StripRecogniser
from screenlens_services.runtime.model_files import ModelFile, find_model
from screenlens_training import commands
from screenlens_training.page_rendering.renderer import open_renderer
from screenlens_training.recogniser.alphabet import ALPHABET, encode_text
from screenlens_training.recogniser.corpus import Corpus
from screenlens_training.recogniser.evaluate import WordScore
from screenlens_training.recogniser.export import import_recogniser
from screenlens_training.recogniser.fonts import index_fonts
from screenlens_training.recogniser.network import insert_batch_norms
from screenlens_training.recogniser.ngrams import write_ngram_model

requires_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="requires chromium")
TEXT = "Resume training 42"
PAGE = "<body style='font:20px sans-serif;margin:40px'><p>Change your password<p>Payment methods"


def draw_line():
    """Return TEXT in greyscale, cropped as a line box."""
    mask = ImageFont.load_default(24).getmask(TEXT)
    coverage = np.array(mask, np.uint8).reshape(mask.size[::-1])
    return 255 - np.pad(coverage, ((6, 6), (14, 14)))


def test_the_loader_restores_the_bundled_int8_model():
    file = find_model("recogniser")
    assert StripRecogniser(file).alphabet == list(ALPHABET)
    network = import_recogniser(file.path)
    strips = torch.from_numpy(normalise_line(draw_line(), 512))[None]
    assert strips.shape[1] == LINE_HEIGHT
    logits = network(strips)
    assert "".join(ALPHABET[i] for i in logits[0].argmax(1).unique_consecutive()) == TEXT

    with insert_batch_norms(network, strips):
        torch.testing.assert_close(network(strips), logits, atol=0.02, rtol=0)
    torch.testing.assert_close(network(strips), logits, atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("text", "is_right_to_left", "expected"),
    [
        ("it\u2019s  한", False, "it's \u1112\u1161\u11ab"),
        ("密码 வணக்கம்", False, "\u3013\u3013 \ufffd"),
        ("אב 12", True, "12 בא"),
    ],
)
def test_labels_are_in_visual_order(text, is_right_to_left, expected):
    assert "".join(ALPHABET[index] for index in encode_text(text, is_right_to_left)) == expected


def test_the_ngram_model_prefers_the_continuations_in_its_corpus(tmp_path):
    strings = [f"{prefix} {text}" for prefix in "pqrs" for text in ("abcd", "xbce")]
    write_ngram_model({"en": Corpus([], strings)}, path := tmp_path / "ngrams.npz")
    model = NgramModel(ModelFile(path), ALPHABET)

    def get_weight(text):
        symbols = [model.class_symbols[index] for index in reversed(encode_text(text))]
        return model.get_weight(sum(s << SYMBOL_BITS * i for i, s in enumerate(symbols)))

    assert get_weight("abcd") > get_weight("abce") > get_weight("abcz")
    assert get_weight("xbce") > get_weight("xbcd")


def test_held_out_fonts_are_not_indexed_under_any_file_name(tmp_path):
    for name in "Sans.ttf", "IBMPlexSansThai-Regular.ttf", "ibm-plex-sans-thai-400-normal.woff":
        (tmp_path / name).write_bytes(ImageFont.load_default(12).font_bytes)
    assert [font.path.name for font in index_fonts([tmp_path])] == ["Sans.ttf"]


def test_the_score_counts_missed_and_doubled_words():
    expected = [("Home", (0, 0, 40, 10)), ("FAQ", (50, 0, 80, 10)), ("Help", (90, 0, 120, 10))]
    actual = [("Home ome", (0, 0, 45, 10)), ("FAQ", (50, 0, 80, 10)), ("FAQ", (48, 0, 82, 12))]
    score = WordScore()
    score.add_image(expected, actual)
    assert score == WordScore(3, doubled_words=["home ome"], missed_words=["help"])


@requires_chromium
def test_the_renderer_gives_visible_lines_and_makes_no_request(tmp_path):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server, open_renderer() as renderer:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        (path := tmp_path / "page.html").write_text(
            f"""<meta http-equiv=refresh content="0;url={url}"><link rel=stylesheet href={url}>
            <p><b>H</b>ello <a href=#>world</a>, again<p style="text-transform:uppercase">loud
            <p hidden>hidden<p style="color:white">invisible<p style="height:0;overflow:hidden">cut
            <p><img src={url}><p style="margin-top:900px">below"""
        )
        page = renderer.render(path, 400, 300, scale=2)
        server.shutdown()
    assert page.image.shape == (600, 800, 3)
    assert [line.text for line in page.lines] == ["Hello world, again", "LOUD"]
    assert requests == []


@requires_chromium
def test_the_commands_train_a_model_that_serves(tmp_path):
    for name in "fonts", "pages":
        (tmp_path / name).mkdir()
    (tmp_path / "fonts/Sans.ttf").write_bytes(ImageFont.load_default(12).font_bytes)
    (tmp_path / "pages/page.html").write_text(PAGE)
    models, pages = tmp_path / "models", f"--pages={tmp_path / 'pages'}"
    arguments = [f"--fonts={tmp_path / 'fonts'}", "--steps=2", "--batch-size=8", f"-o{models}"]
    result = CliRunner().invoke(commands.train, ["recogniser", pages, *arguments])
    assert result.exit_code == 0, result.output

    recogniser = Recogniser(find_model("recogniser", models))
    assert recogniser.fingerprint != find_model("recogniser").fingerprint
    result = CliRunner().invoke(
        commands.evaluate, ["recogniser", pages, f"--models={models}", "--json"]
    )
    first_row = json.loads(result.stdout.splitlines()[0])
    assert first_row == {"metric": "words right", "count": 5, "fraction": 1.0}
