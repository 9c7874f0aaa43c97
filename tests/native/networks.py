"""Runs every network on a small input, to compare the outputs across CPU architectures.

python -m tests.native.networks save|check FILE
"""

import pickle
import sys
from pathlib import Path

import numpy as np

from screenlens.demo.templates import draw_screen
from screenlens_services.core.layout import Layout
from screenlens_services.core.viewports import Viewport
from screenlens_services.detector.model import DetectorModel
from screenlens_services.detector.ocr.recogniser import Recogniser
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.view_tree.model import TreeModel
from screenlens_services.indexer.embedding.embedder import Embedder
from screenlens_services.perception.appearance import AppearanceEncoder
from screenlens_services.runtime.model_files import find_model

ROWS = [("text", 1, x, y, x + 80, y + 20) for x in (10, 200) for y in (10, 60, 110)]


def run_networks(screen):
    """Return each network's output with its absolute tolerance, or None for an exact comparison."""
    corner, layout = screen[:96, :192].copy(), Layout.from_rows(360, 640, ROWS)
    recogniser = Recogniser(find_model("recogniser"))
    (title,) = recogniser.read_lines(screen, np.float32([[56, 40, 130, 64]]))
    (menu,) = IconClassifier(find_model("icon-namer")).classify_icons([screen[38:66, 14:42]])
    tree = TreeModel.from_file(find_model("tree")).predict_tree(layout, [""] * 6, None, 1)
    features = AppearanceEncoder(find_model("appearance")).run_network(corner)
    return {
        "detector": (DetectorModel(find_model("detector"))._network.run(corner[None])[0], 0.3),
        "embedder": (Embedder(find_model("embedder")).embed(Viewport(layout, ""), "").vector, 1e-4),
        "appearance": (features, 0.05 * np.abs(features).max()),
        "words": (([word.text for word in title], menu.name, repr(tree)), None),
    }


def main(action, file):
    if action == "save":
        screen = np.asarray(draw_screen("places", 0).reduce(3))
        expected = run_networks(screen)
        assert expected["words"][0][:2] == (["Places"], "menu")
        Path(file).write_bytes(pickle.dumps((screen, expected)))
        return
    screen, expected = pickle.loads(Path(file).read_bytes())
    for name, (actual, tolerance) in run_networks(screen).items():
        if tolerance is None:
            assert actual == expected[name][0]
        else:
            np.testing.assert_allclose(actual, expected[name][0], 0, tolerance, err_msg=name)
    print("Every network agrees")


if __name__ == "__main__":
    main(*sys.argv[1:])
