"""`Client.local()`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from covey import Client
from tests.support.harness import ROOT, SIX, TWO_TRIOS, eventually, has_ended

pytestmark = pytest.mark.slow

SCRIPT = f"""
import sys, time
sys.path.append({str(ROOT / "client")!r})
from covey import Client
covey = Client.local()
try:
    print("started", flush=True)
    covey.reduce("digits", method="tsne", max_iter=1_000_000_000)
except KeyboardInterrupt:
    print(covey.reduce("iris", method="umap").n_samples, flush=True)
time.sleep(600)
"""


def test_it_is_private_and_keeps_models_only_in_a_folder_that_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("COVEY_KEYS_FILE", "of-a-shared-service.toml")
    monkeypatch.setenv("COVEY_DATA_DIR", str(tmp_path / "shared"))
    with Client.local(tmp_path / "own") as client:
        client.cluster(SIX, n_clusters=2, save_as="kept")
        url = f"{client._service.url}/models"
        assert httpx.get(url, trust_env=False).status_code == 401
    with pytest.raises(httpx.TransportError):
        httpx.get(url, trust_env=False)
    with Client.local(tmp_path / "own") as client:
        lean = client.predict("kept", SIX, fields=["labels"])
        assert (lean.labels.tolist(), lean.parameters) == (TWO_TRIOS, None)
    assert [each.name for each in tmp_path.iterdir()] == ["own"]


def test_it_outlives_ctrl_c_and_ends_with_a_killed_parent(tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('not Covey')")
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, start_new_session=True, **options
    ) as parent:
        try:
            assert parent.stdout.readline() == "started\n"
            family = psutil.Process(parent.pid).children(recursive=True)
            folder = Path(family[0].cmdline()[-1])
            children = [child for each in family[0].children() for child in each.children()]
            eventually(lambda: any(child.cpu_times().user > 1 for child in children))
            os.killpg(parent.pid, signal.SIGINT)
            # It would wait for ever behind the job that was not cancelled.
            assert parent.stdout.readline() == "150\n"
            assert folder.is_dir()
        finally:
            parent.kill()
    eventually(lambda: all(map(has_ended, family)) and not folder.exists())


def test_a_start_that_fails_says_why(monkeypatch):
    monkeypatch.setenv("COVEY_THREADS", "many")
    with pytest.raises(RuntimeError, match="COVEY_THREADS"):
        Client.local()
