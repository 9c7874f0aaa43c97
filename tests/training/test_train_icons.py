"""Tests of training the icon classifier and the label ranker."""

import json
import math

from typer.testing import CliRunner

from screenlens_services.generator.alt_text.icon import Icon
from screenlens_services.generator.alt_text.icon_classifier import IconClassifier
from screenlens_services.generator.alt_text.offline import OfflineLabeller
from screenlens_services.runtime.model_files import find_model
from screenlens_training import commands
from screenlens_training.common.trainer import TrainingSchedule
from screenlens_training.icons import classifier, icon_sets


def test_ranker_learns_shared_labels_and_drops_single_app_labels(tmp_path):
    rows = [{"app": app, "id": "hungry_kitten", "caption": "Feed cat"} for app in "abc"]
    rows += [{"app": app, "id": "search", "caption": "Search"} for app in "abc"]
    rows.append({"app": "a", "id": "garden_hose", "caption": "Water plants"})
    (tmp_path / "icons.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = ["icon-writer", str(tmp_path), "-o", str(tmp_path / "out")]
    assert CliRunner().invoke(commands.train, arguments, catch_exceptions=False).exit_code == 0
    icons = [Icon(resource_id=name) for name in ("hungry_kitten", "garden_hose")]
    common_label, single_app_label = OfflineLabeller(tmp_path / "out").label_icons(
        icons, lambda: math.inf
    )
    assert common_label.text == "Feed cat"
    assert single_app_label.text != "Water plants"


def test_classifier_fine_tunes_from_the_bundled_model(tmp_path):
    glyphs = icon_sets.load_named_icons(icon_sets.VALIDATION_SET)
    bells, stars = (
        [item for item in glyphs if item.class_name == name] for name in ("bell", "star")
    )
    relabelled = [icon_sets.IconGlyph(item.name, "home", item.alpha) for item in bells] + stars
    class_names = [icon_class.name for icon_class in icon_sets.read_icon_classes()]
    network = classifier.create_classifier(class_names, find_model("icon-namer").path, 0)
    schedule = TrainingSchedule(30, 2e-3, tmp_path / "icon-namer.pt")
    classifier.train_classifier(
        network,
        relabelled + icon_sets.load_unknown_icons(icon_sets.VALIDATION_SET, 20),
        [],
        schedule,
    )
    classifier.export_classifier(network, tmp_path / "icon-namer.onnx")
    images = [icon_sets.to_decoded_image(item[0]) for item in (bells, stars)]
    before, after = (
        [
            item.name
            for item in IconClassifier(find_model("icon-namer", directory)).classify_icons(images)
        ]
        for directory in (None, tmp_path)
    )
    assert (before, after) == (["bell", "star"], ["home", "star"])
