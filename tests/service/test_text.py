"""Free text over HTTP, by TF-IDF and by a real sentence encoder."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from tests.support.harness import COVEY, environment, eventually, pointers
from tests.support.samples import TOPICS, chinese_texts, texts

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXTS, GROUPS = texts(0, 150)
AUTO = {"method": "auto", "prepare": "auto", "include": ["profiles"]}


def records(cells):
    return [{"text": cell} for cell in cells]


@pytest.fixture(scope="module")
def model_folder():
    try:
        return Path(snapshot_download(MODEL, allow_patterns=["onnx/model.onnx", "tokenizer.json"]))
    except LocalEntryNotFoundError:
        pytest.skip(f"{MODEL} cannot be fetched")


@pytest.fixture(scope="module")
def long_texts(tmp_path_factory):
    cells, groups = chinese_texts(0, 3_000, 1_000)
    path = tmp_path_factory.mktemp("long") / "texts.parquet"
    pd.DataFrame({"text": cells}).to_parquet(path)
    return path, groups.tolist()


def test_a_file_of_texts_gives_topics_a_map_and_a_model_in_three_calls(covey):
    # These all differ, so the upload takes them for the rows' names.
    dataset = covey.upload(pd.DataFrame({"text": TEXTS, "class": GROUPS}).to_csv(index=False))
    body = AUTO | {"dataset": dataset, "exclude": ["class"], "include": ["profiles", "map"]}
    result = covey.cluster(**body, save_as="topics")
    new = covey.result("/models/topics/predict", data=records(["the courier lost my parcel"]))

    assert (result["labels"], new["labels"]) == (GROUPS.tolist(), [2])
    assert (len(result["map"]), result["warnings"]) == (150, [])
    for profile, topic in zip(result["profiles"], TOPICS, strict=True):
        assert set(profile["keywords"][:8]) == set(topic.split())
        assert profile["keywords"][0] in profile["summary"]
        assert set(profile["example_texts"]) <= set(TEXTS[profile["cluster"] :: 3])
    assert result["parameters"]["text_encoder"] == "tfidf"
    assert covey.cluster(dataset=dataset, **result["parameters"])["labels"] == result["labels"]
    for plot in "scatter", "profiles":
        picture = covey.post(f"/cluster/export?format=svg&plot={plot}", **body)
        assert result["profiles"][0]["keywords"][0] in picture.raise_for_status().text


@pytest.mark.parametrize(
    "cells",
    [
        [*TEXTS, None, "", " ", "word " * 200_000, "🙂", "我的银行卡丢了"],
        [*TEXTS, *(f"unheard{number}" for number in range(100))],
        TEXTS[:3] * 50,
        TEXTS[:1] * 20,
        TEXTS[:1],
        ["the and", "of it", "?"],
    ],
    ids=["odd", "unknown words", "repeated", "all alike", "one", "no words"],
)
def test_any_texts_get_an_answer_that_the_model_gives_again(covey, cells):
    body = AUTO | {
        "data": records(cells),
        "types": {"text": "text"},
        "include": ["profiles", "map"],
    }
    result = covey.cluster(**body, save_as="odd-texts")
    assert None not in result["labels"]
    assert "text[" not in str(result["warnings"])
    assert (
        covey.result("/models/odd-texts/predict", data=body["data"])["labels"] == result["labels"]
    )
    assert covey.post("/cluster/export?format=svg", **body).status_code == 200


def test_a_described_text_gives_keywords_to_clusters_of_numbers(direct):
    rows = [
        {"x": 10 * group, "text": text} for group, text in zip(GROUPS.tolist(), TEXTS, strict=True)
    ]
    result = direct.cluster(data=rows, n_clusters=3, describe=["text"], include=["profiles"])
    assert result["features"] == ["x"]
    assert set(result["profiles"][1]["keywords"][:8]) == set(TOPICS[1].split())


def test_a_job_takes_text_and_a_missing_encoder_is_refused_before_it(covey):
    body = {"data": records(TEXTS), "n_clusters": 3, "text_encoder": "tfidf"}
    job = covey.post("/cluster?mode=async", **body).headers["location"]
    assert covey.http.get(f"{job}/result?wait=30").json()["labels"] == GROUPS.tolist()
    refusal = covey.refusal("/cluster?mode=async", **body | {"text_encoder": "model"})
    assert pointers(refusal) == ["#/text_encoder"]


def test_a_job_of_long_texts_stays_within_the_memory_limit_or_is_refused_first(start, long_texts):
    path, groups = long_texts
    service = start(memory_limit_mb=300)
    dataset = service.upload(path.read_bytes(), path.name)
    body = {"prepare": "auto", "n_clusters": 3, "include": ["profiles"]}
    job = service.submit("/cluster", dataset=dataset, **body, save_as="long")
    assert eventually(lambda: service.job(job, 30)["finished_at"], 300)
    assert service.http.get(f"/jobs/{job}/result").raise_for_status().json()["labels"] == groups

    more = pd.DataFrame({"text": chinese_texts(1, 8_000, 1_000)[0]}).to_parquet()
    body["dataset"] = service.upload(more, path.name)
    refusal = service.refusal("/cluster?mode=async", **body)
    assert "The text of 8,000 rows needs about" in refusal["detail"]


@pytest.mark.slow
def test_the_command_line_keeps_long_texts_within_the_limit_or_refuses_first(long_texts, tmp_path):
    path, groups = long_texts

    def run(limit):
        settings = environment(tmp_path / "data", memory_limit_mb=limit, threads=1)
        command = COVEY, "cluster", path, "--method", "kmeans", "-k", "3", "--json"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=settings, text=True, **pipes) as process:
            said = process.stdout.read(), process.stderr.read()
            return *said, os.wait4(process.pid, 0)[2].ru_maxrss / 1_000

    _, refusal, idle_mb = run(120)
    assert "The text of 3,000 rows needs about" in refusal
    result, _, peak_mb = run(300)
    assert json.loads(result)["labels"] == groups
    assert peak_mb - idle_mb < 300


def test_the_encoder_knows_meanings_and_its_model_needs_the_same_one(start, model_folder, tmp_path):
    service = start(text_model=MODEL)
    cells = [*TEXTS, "", "word " * 20_000]
    result = service.cluster(data=records(cells), prepare="auto", n_clusters=3, save_as="topics")
    assert (result["parameters"]["text_encoder"], len(result["features"])) == ("model", 384)
    assert result["labels"][:150] == GROUPS.tolist()
    # These share no word with the fit.
    new = records(["Shipping of this package took weeks", "I cannot sign in", *cells])
    assert service.result("/models/topics/predict", data=new)["labels"] == [2, 1, *result["labels"]]
    service.stop()

    other = shutil.copytree(model_folder, tmp_path / "other")
    (other / "tokenizer.json").write_bytes((other / "tokenizer.json").read_bytes() + b" ")
    refusal = start(text_model=other).refusal("/models/topics/predict", data=new)
    assert MODEL in refusal["detail"]
    assert "COVEY_TEXT_MODEL" in refusal["detail"]


@pytest.mark.slow
def test_a_folder_with_no_model_stops_the_start(tmp_path):
    settings = environment(tmp_path / "data", text_model=tmp_path)
    ended = subprocess.run([COVEY, "worker"], env=settings, capture_output=True, timeout=60)
    assert ended.returncode == 1
    assert b"COVEY_TEXT_MODEL" in ended.stderr
    assert b"tokenizer.json" in ended.stderr
