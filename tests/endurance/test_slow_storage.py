import time

import pytest

from tests.support.harness import SIX

pytestmark = pytest.mark.hosts


def test_a_model_may_take_over_half_a_minute_to_upload(s3_proxy, start):
    def dawdle(method, path, status):
        time.sleep(33 if method == "PUT" and path.endswith(".npz") else 0)
        return status

    s3_proxy.after = dawdle
    service = start()
    assert service.cluster(data=SIX, n_clusters=2, save_as="slow")["model"]["version"] == 1
    assert service.http.get("/models/slow").json()["versions"] == [1]
