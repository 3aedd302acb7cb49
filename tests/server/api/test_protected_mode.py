"""A service with no keys serves its own machine, under its own names, and no other site's page."""

import json

import httpx
import pytest

from tests.support.harness import ROOT, SIX, problem

PROBES = ["/health", "/ready", "/metrics"]
PATHS = json.loads((ROOT / "openapi" / "openapi.json").read_text())["paths"]
ROUTES = [(method, path) for path in PATHS for method in PATHS[path] if path not in PROBES]
# uvicorn takes a local proxy's word for who the caller is. The address is only ever named.
REMOTE = {"X-Forwarded-For": "192.0.2.1"}
STRANGERS = {
    "COVEY_API_KEYS, or COVEY_ALLOW_ANONYMOUS=true": REMOTE,
    "COVEY_ALLOWED_HOSTS": {"Host": "other.example"},
    "another site's page": {"Origin": "https://other.example"},
}
LINK = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}


@pytest.mark.parametrize("cause", STRANGERS)
def test_a_stranger_gets_only_the_probes(covey, cause):
    headers = STRANGERS[cause]
    for method, path in [
        *ROUTES,
        ("get", "/"),
        ("get", "/docs"),
        ("options", "/cluster"),
    ]:
        refusal = problem(covey.http.request(method, path, headers=headers), 403, "forbidden")
        assert cause in refusal["detail"]
    assert [covey.http.get(path, headers=headers).status_code for path in PROBES] == [200] * 3


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        *(({"X-Forwarded-For": each}, 200) for each in ("127.8.8.8", "::1", "::ffff:127.0.0.1")),
        *(({"X-Forwarded-For": each}, 403) for each in ("2001:db8::1", "::ffff:192.0.2.1")),
        ({"X-Forwarded-For": "127.0.0.1, 192.0.2.1"}, 403),
        *(({"Host": each}, 200) for each in ("LOCALHOST:1", "api", "192.0.2.1:80", "[::1]:8000")),
        *(({"Host": each}, 403) for each in ("localhost.example", "127.0.0.1.example:80", "a.b:c")),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "api:8000", "Origin": "http://api:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "api", "Origin": "https://api"}, 200),
        ({"Host": "api:8000", "Origin": "http://api:8001"}, 403),
        ({"Host": "api:8000", "Origin": "http://api"}, 403),
        ({"Host": "api", "Origin": "http://api:8001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "none"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 200),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_callers_names_and_origins(covey, headers, status):
    assert covey.http.get("/models", headers=headers).status_code == status


def test_a_link_may_lead_to_a_page_and_to_nothing_else(covey):
    export = f"/jobs/{covey.submit('/cluster', data=SIX, n_clusters=2)}/export?wait=60&format="
    for page in "/", "/docs", f"{export}html":
        assert covey.http.get(page, headers=LINK).status_code == 200
        problem(covey.http.get(page, headers=LINK | {"Sec-Fetch-Dest": "iframe"}), 403)
    for other in "/datasets", f"{export}csv":
        problem(covey.http.get(other, headers=LINK), 403)
    problem(covey.http.post("/cluster/export?format=html", headers=LINK), 403)


def test_the_operator_can_let_in_the_network_and_a_name_but_no_other_page(start):
    service = start(allow_anonymous="true", allowed_hosts="covey.example")

    def status(**headers):
        return httpx.get(f"{service.url}/models", headers=REMOTE | headers).status_code

    assert status() == status(Host="Covey.example:8000") == 200
    assert status(Host="a.covey.example") == status(Origin="https://other.example") == 403
    assert status(Host="covey.example:8000", Origin="http://covey.example:8001") == 403
    assert "COVEY_ALLOW_ANONYMOUS is set" in service.log.read_text()
