"""Tests of fine-tuning a Hugging Face chat model and querying it through a real server."""

import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from typer.testing import CliRunner

from screenlens.common.errors import InvalidInput
from screenlens.common.llm_config import LanguageModel
from screenlens.common.rpc import CallContext
from screenlens_services.generator.alt_text.icon import Icon
from screenlens_services.generator.alt_text.llm.labeller import LlmLabeller
from screenlens_services.generator.alt_text.offline import OfflineLabeller
from screenlens_training import commands
from screenlens_training.llm.finetune import (
    TokenizedChat,
    compute_completion_loss,
    count_steps,
    get_batch,
)

HUB_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPTIONS_BY_ID = {"hungry_kitten_bowl": "Feed the cat", "dry_garden_hose": "Water plants"}


def run_training(*arguments):
    CliRunner().invoke(commands.train, ["alt-text", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def small_model():
    """The hub model's first two layers, which train in seconds."""
    return AutoModelForCausalLM.from_pretrained(HUB_MODEL, num_hidden_layers=2, dtype=torch.float32)


@pytest.fixture
def dataset_path(tmp_path):
    rows = [{"id": name, "caption": caption} for name, caption in CAPTIONS_BY_ID.items()]
    rows.append({"id": "east", "caption": "Held out", "split": "val"})
    (tmp_path / "icons.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "icons.jsonl"


@contextmanager
def serve_model(model):
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", model, "--host", "127.0.0.1", "--port", "0", "--log-level", "info"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            log_text = ""
            while not (address := re.search(r"running on (http://\S+)", log_text)):
                line = server.stderr.readline()
                assert line, log_text
                log_text += line
            yield f"{address[1]}/v1"
        finally:
            server.kill()


def test_fine_tuned_model_serves_its_training_captions(tmp_path, small_model, dataset_path):
    small_model.save_pretrained(tmp_path / "base")
    AutoTokenizer.from_pretrained(HUB_MODEL).save_pretrained(tmp_path / "base")
    settings = "--base", tmp_path / "base", "--epochs", 80, "--learning-rate", 0.001
    run_training(dataset_path, "-o", tmp_path / "out", *settings)
    (model,) = map(str, (tmp_path / "out").iterdir())
    icons = [Icon(resource_id=name) for name in CAPTIONS_BY_ID]
    with (
        serve_model(model) as url,
        closing(LlmLabeller(LanguageModel(url, model, cache=False), OfflineLabeller())) as labeller,
    ):
        labels = labeller.label_icons(icons, CallContext(120).check_deadline)
    assert [(label.text, label.error) for label in labels] == [
        (caption, "") for caption in CAPTIONS_BY_ID.values()
    ]
    with pytest.raises(InvalidInput, match="would replace"):
        run_training(dataset_path, "-o", tmp_path / "out", *settings)


def test_jsonl_export_excludes_the_validation_split(tmp_path, dataset_path):
    run_training(dataset_path, "--jsonl", tmp_path / "chats.jsonl")
    chats = [json.loads(line)["messages"] for line in (tmp_path / "chats.jsonl").open()]
    assert {chat[-1]["content"] for chat in chats} == set(CAPTIONS_BY_ID.values())


def test_completion_loss_matches_transformers(small_model):
    batch = [TokenizedChat([5, 6, 7, 8, 9, 10], 4), TokenizedChat([11, 12, 13, 14], 2)]
    reference_losses = [
        small_model(
            torch.tensor([tokens]),
            labels=torch.tensor([[-100] * prompt_length + tokens[prompt_length:]]),
        ).loss
        for tokens, prompt_length in batch
    ]
    torch.testing.assert_close(
        compute_completion_loss(small_model, batch, torch.device("cpu")), sum(reference_losses) / 2
    )


def test_epoch_contains_each_example_once():
    examples = [TokenizedChat([0] * (index * 7 % 13), index) for index in range(301)]
    steps = range(count_steps(301, 1), count_steps(301, 2))
    visited = [chat.prompt_length for step in steps for chat in get_batch(examples, 0, step)]
    assert sorted(visited) == list(range(301))
