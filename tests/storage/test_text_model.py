"""Which files of a sentence encoder are fetched, and how its settings shape a text's vector."""

import hashlib

import numpy as np
import pytest
from huggingface_hub import constants

from app.core.errors import DataError, ParameterError
from app.core.text import sentences
from app.core.text.encoders import Unfitted
from app.core.text.sentences import Sentences
from app.core.types import silent
from app.errors import StartError
from app.storage import text_model
from tests.support.encoders import WORDS, encoder_files, hub, settings_files, vectors, written

TOPIC = {"prompts": {"query": "blue ", "Clustering": "topic "}}
LONG = "red " * 200 + "green " * 200


@pytest.fixture
def use(monkeypatch):
    def use(model):
        monkeypatch.setattr(sentences, "_loaded", model)
        return Sentences.from_state(Sentences.of(model).state())

    return use


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    def point_at(address):
        monkeypatch.setattr(constants, "ENDPOINT", address)
        # The library derives this from the endpoint when it is imported.
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path)

    return point_at


def rows(text, seed=0):
    return vectors(seed)[[WORDS.index(word) for word in f"[CLS] {text} [SEP]".split()]]


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-5)


def vector_of(encoder, text):
    return encoder.encode([text], silent)[0]


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        ({"pooling": {"pooling_mode_cls_token": True}}, "red", rows("red")[0]),
        ({"pooling": {"pooling_mode": "lasttoken"}}, "red", rows("red")[-1]),
        ({"pooling": {"pooling_mode": "weightedmean"}}, "red", [1, 2, 3] @ rows("red")),
        (
            {"pooling": {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}},
            "red",
            np.hstack([rows("red").max(0), rows("red").mean(0)]),
        ),
        ({}, LONG, rows("red " * 200 + "green " * 54).mean(0)),
        ({"transformer": {"do_lower_case": True}}, "RED", rows("red").mean(0)),
        ({"prompts": TOPIC}, "red", rows("topic red").mean(0)),
        ({"prompts": TOPIC | {"default_prompt_name": "query"}}, "red", rows("blue red").mean(0)),
        ({"prompts": TOPIC, "pooling": {"include_prompt": False}}, "red", rows("red")[1:].mean(0)),
        ({"prompts": {"truncate_dim": 8}}, "red", rows("red").mean(0)[:8]),
    ],
    ids=["cls", "last", "weighted", "two", "256", "case", "prefix", "default", "unpooled", "cut"],
)
def test_an_encoder_gets_its_own_settings(use, tmp_path, settings, text, expected):
    folder = written(tmp_path, encoder_files() | settings_files(**settings))
    assert vector_of(use(text_model.fetch(folder)), text) == unit(expected)


def test_a_layer_after_the_pooling_is_run_from_the_graph_or_refused(use, tmp_path):
    settings = settings_files(modules=["Dense"])
    whole = text_model.fetch(written(tmp_path / "whole", encoder_files(pools=True) | settings))
    assert vector_of(use(whole), "red") == unit(rows("red").max(0))
    with pytest.raises(ParameterError, match="Dense module"):
        use(text_model.fetch(written(tmp_path / "part", encoder_files() | settings)))


def test_texts_in_a_script_that_the_encoder_does_not_know_are_refused(tmp_path):
    encoder = Unfitted(text_model.fetch(written(tmp_path, encoder_files())))
    known, unknown = ["red green 卡", "blue", ""], ["银行 卡 red", "บัตร หาย"]
    assert encoder.fit([*known, *unknown]).length == 64
    with pytest.raises(ParameterError, match="multilingual"):
        encoder.fit([known[0], *unknown])


@pytest.mark.parametrize("external", [None, "model.onnx_data"])
def test_a_model_saved_with_no_settings_keeps_the_mean_of_128_tokens(use, tmp_path, external):
    files = encoder_files(external=external, pools=True)
    settings = settings_files({"pooling_mode": "cls"}, prompts=TOPIC)
    use(text_model.fetch(written(tmp_path, files | settings)))
    parts = [hashlib.sha256(files[name]).digest() for name in ("onnx/model.onnx", "tokenizer.json")]
    saved = {"name": "old", "digest": hashlib.sha256(b"".join(parts)).hexdigest(), "length": 64}
    assert vector_of(Sentences.from_state(saved), LONG) == unit(rows("red " * 126).mean(0))


@pytest.mark.parametrize("external", ["model.onnx_data", "parts/table [0].bin", "w" * 150])
def test_external_weights_are_fetched_and_tell_two_revisions_apart(use, point_at, external):
    revisions = {
        revision: encoder_files(seed, external=external) | {"onnx/model_fp16.onnx_data": b"other"}
        for seed, revision in enumerate(["main", "v1"])
    }
    with hub(revisions) as (address, sent):
        point_at(address)
        latest, pinned = text_model.fetch("tiny/encoder"), text_model.fetch("tiny/encoder@v1")
    assert set(sent) == {"onnx/model.onnx", f"onnx/{external}", "tokenizer.json"}

    fitted = use(pinned)
    assert vector_of(fitted, "red") == unit(rows("red", seed=1).mean(0))
    assert vector_of(use(latest), "red") == unit(rows("red").mean(0))
    with pytest.raises(DataError, match=r"by .tiny/encoder@[0-9a-f]{40}.,"):
        vector_of(fitted, "red")
    # The hub is gone, and a computing process has only the cache.
    for name in "tiny/encoder@v1", fitted.name:
        assert use(text_model.load(name, may_fetch=False)) == fitted


def test_settings_are_fetched_and_an_unknown_revision_stops_the_start(use, point_at):
    files = encoder_files() | settings_files({"pooling_mode": "max"}, prompts=TOPIC)
    with hub({"main": files}) as (address, _):
        point_at(address)
        text_model.fetch("tiny/encoder")
        with pytest.raises(StartError, match="Revision Not Found"):
            text_model.fetch("tiny/encoder@v9")
    encoder = use(text_model.load("tiny/encoder", may_fetch=False))
    assert vector_of(encoder, "red") == unit(rows("topic red").max(0))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (settings_files({"pooling_mode": "median"}), "pooling must be among"),
        (settings_files(transformer={"max_seq_length": "all"}), "positive whole number"),
        ({"modules.json": b"["}, "modules.json is not JSON"),
    ],
)
def test_settings_that_cannot_be_followed_stop_the_start(tmp_path, files, cause):
    with pytest.raises(StartError, match=cause):
        text_model.fetch(written(tmp_path, encoder_files() | files))
