"""`screenlens train word-vectors`, on a Model2Vec model of a few tokens."""

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models
from typer.testing import CliRunner

from screenlens import Unusable
from screenlens_services.indexer.embedding.word_vectors import WordVectors
from screenlens_services.runtime.model_files import find_model
from screenlens_training.commands import train
from screenlens_training.embedder.word_vectors import build_word_vectors


@pytest.mark.slow
def test_whole_words_and_inflections_keep_their_similarities(tmp_path):
    with pytest.raises(Unusable, match="Model2Vec"):
        build_word_vectors(tmp_path)
    vectors = {"[UNK]": (1, 0), "check": (1, 0), "test": (0.8, 0.6), "##s": (0, 0), "##out": (0, 0)}
    vocabulary = {token: index for index, token in enumerate(vectors)}
    Tokenizer(models.WordPiece(vocabulary)).save(str(tmp_path / "tokenizer.json"))
    save_file({"embeddings": np.float32([*vectors.values()])}, tmp_path / "model.safetensors")
    arguments = ["word-vectors", "--source", str(tmp_path), "-o", str(tmp_path / "models")]
    assert CliRunner().invoke(train, arguments).exit_code == 0
    embedding = WordVectors(find_model("word-vectors", tmp_path / "models"))
    assert embedding.find_neighbours("check", 9, 0.5) == pytest.approx(
        {"checks": 1, "test": 0.8, "tests": 0.8}, abs=0.01
    )
