"""Every release must open what the releases before it stored. `write.py` made the folders."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from app.server.jobs import record
from app.storage import datasets, models, table_file
from tests.storage.write import FOREVER_S, answer
from tests.support.harness import ROOT, Service, problem, warning_codes
from tests.support.models import rename

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
ARCHIVES = Path(__file__).with_name("archives")


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def kept(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(kept, tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("upgraded") / "data"
    shutil.copytree(kept / "store", data_dir / "store")
    with closing(sqlite3.connect(data_dir / "covey.sqlite")) as database:
        database.executescript((kept / "covey.sql").read_text())
    with Service(data_dir, job_ttl_s=FOREVER_S) as service:
        yield service


def assert_holds(now, then, place):
    """A later release may add fields and reword its warnings, and a processor may round."""
    if isinstance(then, dict):
        for name in then.keys() - {"warnings"}:
            assert_holds(now[name], then[name], f"{place} {name}")
    elif isinstance(then, list):
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place} {number}")
    else:
        wanted = pytest.approx(then, rel=1e-6, abs=1e-9) if isinstance(then, float) else then
        assert now == wanted, place


def test_the_format_that_is_written_today_is_kept():
    newest = max(record.FORMAT, models.FORMAT, datasets.VERSION, table_file.VERSION)
    assert {folder.name for folder in FOLDERS} == {f"format-{n + 1}" for n in range(newest)}


def test_datasets_models_and_jobs_answer_as_they_did(kept, upgraded):
    for line in (kept / "answers.jsonl").read_text().splitlines():
        path, body, then = json.loads(line)
        assert_holds(answer(upgraded, path, body), then, path)


def test_a_model_goes_on_from_its_deleted_version(upgraded):
    before = upgraded.http.get("/models/rolled-back").json()
    saved = upgraded.cluster(data=[[0], [1]], n_clusters=2, save_as="rolled-back")
    upgraded.http.delete("/models/rolled-back?version=3").raise_for_status()
    assert (before["versions"], saved["model"]["version"]) == ([1], 3)
    assert min(saved["cluster_ids"]) >= 6


def test_a_model_can_be_named_and_carried_and_says_what_needs_a_refit(kept, upgraded):
    named = rename(upgraded, "kmeans", {"1": "Named"}).raise_for_status().json()
    file = upgraded.http.get("/models/kmeans/archive").content
    copied = upgraded.http.put("/models/copy/archive", content=file).raise_for_status().json()
    assert copied["cluster_names"] == named["cluster_names"] == {"1": "Named"}

    rows = {"dataset": upgraded.upload((ROOT / "samples" / "customers.csv").read_bytes())}
    drift = upgraded.post("/models/copy/drift", **rows)
    if kept.name in ("format-1", "format-2"):
        assert (warning_codes(named), named["sizes"]) == (["needs_refit"], None)
        assert "Fit it again" in problem(drift, 422)["detail"]
    else:
        assert (named["warnings"], drift.json()["drifted"]) == ([], False)
    fields = {name: named["parameters"][name] for name in ("features", "missing", "scale")}
    refit = upgraded.cluster(**rows, **fields, n_clusters=4, save_as="copy")
    assert refit["cluster_names"] == {"1": "Named"}


def test_a_model_can_be_merged_and_split(kept, upgraded):
    file = upgraded.http.get("/models/kmeans/archive").content
    upgraded.http.put("/models/edited/archive", content=file).raise_for_status()
    rows = {"dataset": upgraded.upload((ROOT / "samples" / "customers.csv").read_bytes())}

    def labels():
        return np.array(upgraded.result("/models/edited/predict", **rows)["labels"])

    before = labels()
    upgraded.result("/models/edited/edit", merge=[[0, 1]])
    assert (labels() == np.where(before == 1, 0, before)).all()
    upgraded.result("/models/edited/edit", split={"cluster": 0, "n_clusters": 2}, **rows)
    assert (labels()[before > 1] == before[before > 1]).all()
    assert len(set(labels()[before <= 1]) - set(before)) == 2
    if kept.name <= "format-3":
        assert "it again" in problem(upgraded.http.get("/models/edited/rules"), 422)["detail"]


def test_archives_of_earlier_releases_import_and_answer_as_they_did(covey):
    for line in (ARCHIVES / "answers.jsonl").read_text().splitlines():
        name, route, body, then = json.loads(line)
        file = (ARCHIVES / f"{name}.covey").read_bytes()
        covey.http.put(f"/models/{name}/archive", content=file).raise_for_status()
        assert_holds(answer(covey, f"/models/{name}/{route}", body), then, name)


def test_a_model_of_a_newer_format_is_refused_and_not_misread(upgraded):
    folder = upgraded.data_dir / "store" / "models" / "newer"
    folder.mkdir()
    header = json.dumps({"format": models.FORMAT + 1}).encode()
    np.savez(folder / "1.npz", header=np.frombuffer(header, np.uint8))
    for response in (
        upgraded.http.get("/models/newer"),
        upgraded.post("/models/newer/predict", data=[[0]]),
        upgraded.post("/cluster", data=[[0], [1]], n_clusters=2, save_as="newer"),
    ):
        assert "newer Covey" in problem(response, 503, "unavailable")["detail"]
    assert upgraded.http.delete("/models/newer").status_code == 204
