"""A Dask cluster that speaks only TLS, with real certificates."""

import shutil

import pytest

from tests.support import dask_cluster
from tests.support.dask_cluster import TLS, certificates
from tests.support.harness import problem
from tests.support.sources import customers, registered, streaming_service, written

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("openssl"), reason="openssl not found"),
]

FRAME = customers(400)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    ours, other = certificates(folder / "ours"), certificates(folder / "other")
    with dask_cluster.running(folder, ours) as cluster:
        cluster.add_worker()
        yield cluster.address, ours, other


@pytest.fixture
def clustered(tmp_path, monkeypatch):
    def clustered(address, variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        with streaming_service(tmp_path, dask_scheduler=address) as service:
            dataset = registered(service, written(FRAME, tmp_path / "sources" / "rows"))
            fit = {"dataset": dataset, "n_clusters": 4, "features": ["m1", "m2", "m3", "m4"]}
            return service.post("/cluster?mode=sync", **fit)

    return clustered


def test_a_service_with_the_certificate_is_served(secured, clustered):
    address, ours, _ = secured
    assert clustered(address, ours).json()["sizes"] == FRAME["segment"].value_counts().tolist()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("none", "has no certificates"),
        ("absent", "No such file"),
        ("other", "another authority"),
        ("untrusted", "does not trust"),
        ("plain", "with tls://"),
    ],
)
def test_each_fault_of_the_certificates_is_named(secured, clustered, fault, words):
    address, ours, other = secured
    variables = {
        "none": {},
        "absent": ours | {f"{TLS}CLIENT__KEY": ours[f"{TLS}CLIENT__KEY"] + ".absent"},
        "other": other,
        "untrusted": other | {f"{TLS}CA_FILE": ours[f"{TLS}CA_FILE"]},
        "plain": ours | {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "true"},
    }[fault]
    address = address.replace("tls", "tcp") if fault == "plain" else address
    assert words in problem(clustered(address, variables), 503, "unavailable")["detail"]
