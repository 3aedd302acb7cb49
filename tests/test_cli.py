import shutil
import subprocess
import sys

from tests.harness import COVEY, SIX, environment, problem


def test_uvicorn_serves_and_runs_jobs_too(start):
    service = start(sys.executable, "-m", "uvicorn", "app.main:app")
    assert service.job(service.submit("/reduce", data=SIX), wait=30)["status"] == "succeeded"


def test_a_bad_setting_is_named(tmp_path):
    ended = subprocess.run(
        [COVEY, "serve"],
        env=environment(tmp_path, job_ttl_s="soon"),
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 1
    assert ended.stderr.startswith("COVEY_JOB_TTL_S: ")


def test_ready_fails_when_nothing_can_be_stored(start):
    service = start()
    shutil.rmtree(service.data_dir / "store")
    (service.data_dir / "store").touch()
    problem(service.http.get("/ready"), 503, "unavailable")
    problem(service.post("/reduce?mode=async", data=SIX), 503, "unavailable")
    assert service.http.get("/health").status_code == 200
    assert service.http.get("/jobs").json()["items"] == []
