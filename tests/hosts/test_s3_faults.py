"""S3 servers that misbehave, played by a proxy in front of a real one."""

import subprocess

import pytest

from tests.support.harness import COVEY, SIX, environment

pytestmark = pytest.mark.hosts


def test_a_store_that_ignores_if_none_match_is_named_at_the_start(servers, s3_proxy, tmp_path):
    s3_proxy.headers = {"ETag": '"any"'}
    s3_proxy.after = lambda method, path, status: 200 if method == "PUT" else status
    variables = environment(tmp_path, **servers.new_settings())
    ended = subprocess.run([COVEY, "worker"], env=variables, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "COVEY_STORAGE_URL: The storage ignores If-None-Match" in ended.stderr


def test_a_write_that_lands_and_loses_its_answer_counts_once(s3_proxy, start):
    spoilt = set()

    def fail_once(method, path, status):
        if method != "PUT" or path in spoilt or not path.endswith((".npz", ".claim")):
            return status
        spoilt.add(path)
        return 500

    s3_proxy.after = fail_once
    service, fit = start(), {"data": SIX, "n_clusters": 2, "save_as": "six"}
    assert service.cluster(**fit)["model"]["version"] == 1
    job_id = service.submit("/cluster", **fit)
    assert service.http.get(f"/jobs/{job_id}/result?wait=30").json()["model"]["version"] == 2
    assert service.http.get("/models/six").json()["versions"] == [1, 2]
    assert len(spoilt) == 3
