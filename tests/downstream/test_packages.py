"""The service and the client, installed outside the checkout without the tests' tools."""

import re
import sys

import pytest

from tests.support.harness import ROOT, Service
from tests.support.manual import run

CLIENT_CALL = """
import importlib.util, sys
from covey import Client
rows = [[row % 2 * 9.0] * 3 for row in range(4_000)]
has_numpy = bool(importlib.util.find_spec("numpy"))
print(Client(sys.argv[1]).cluster(rows, n_clusters=2).sizes, has_numpy)
"""
WITH_NO_SERVICE = """
from covey import Client
try:
    Client.local()
except ImportError as error:
    print(error)
"""
ESTIMATOR_CALL = """
import sys, pandas
from covey.sklearn import Clusterer
print(len(set(Clusterer().fit_predict(pandas.read_csv(sys.argv[1]).drop(columns="segment")))))
"""


@pytest.fixture(scope="module")
def venvs(tmp_path_factory):
    """For the service and for the client. Each serves both sources, as dependencies take long."""
    folders = tmp_path_factory.mktemp("service"), tmp_path_factory.mktemp("client")
    for folder in folders:
        run([sys.executable, "-m", "venv", "."], folder)
    return folders


def pip(venv, *arguments):
    return run([venv / "bin" / "python", "-m", "pip", "--quiet", *arguments], venv)


def wheel(venv):
    """Return the folder that they are made from, and what installs the service and the client."""
    pip(venv, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT, ROOT / "client")
    return ROOT, *(next(venv.glob(f"dist/{name}-*.whl")) for name in ("covey", "covey_client"))


def repository(venv):
    """pip takes the last commit, and a clone holds that without any changes since."""
    run(["git", "clone", "--quiet", ROOT, "clone"], venv)
    url = f"git+{(venv / 'clone').as_uri()}"
    return venv / "clone", url, f"{url}#subdirectory=client"


@pytest.fixture(params=[wheel, repository])
def source(request, venvs):
    """Install each distribution alone."""
    folder, *requirements = request.param(venvs[0])
    for venv, requirement in zip(venvs, requirements, strict=True):
        pip(
            venv, "install", "--no-compile", "--constraint", folder / "constraints.txt", requirement
        )
    yield folder, requirements[1]
    for venv in venvs:
        pip(venv, "uninstall", "--yes", "covey", "covey-client")


@pytest.fixture
def installed(source, venvs, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    # Many projects have a package of this name, and Covey may be started in their folder.
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__init__.py").write_text("raise SystemExit('not Covey')")
    with Service(tmp_path / "data", (venvs[0] / "bin" / "covey", "serve")) as service:
        yield service


def test_the_installs_work_alone_and_side_by_side(installed, source, venvs, tmp_path):
    (folder, client), (of_service, of_client) = source, venvs

    def get(path):
        return installed.http.get(path).raise_for_status()

    def client_call(venv):
        return run([venv / "bin" / "python", "-c", CLIENT_CALL, installed.url], tmp_path)

    assert get("/").content == (folder / "app/server/web/index.html").read_bytes()
    for file in (web := folder / "app/server/web").glob("static/**/*.*"):
        assert get(f"/{file.relative_to(web)}").content == file.read_bytes()
    assert b"plotly.js" in get("/static/plotly/plotly.min.js").content[:100]

    swagger_files = re.findall(r'(?:src|href)="([^"]+)"', get("/docs").text)
    assert any(b"SwaggerUIBundle" in content for content in [get(f).content for f in swagger_files])
    assert "/cluster" in get("/openapi.json").json()["paths"]

    customers = ROOT / "samples" / "customers.csv"
    dataset = installed.upload(customers.read_bytes())
    assert installed.cluster(dataset=dataset, missing="mean", n_clusters=4)["n_samples"] == 60

    job = installed.submit("/reduce", dataset="iris", method="tsne")
    assert get(f"/jobs/{job}/result?wait=60").json()["trustworthiness"] > 0.98
    assert get(f"/jobs/{job}/export?format=png").content.startswith(b"\x89PNG")

    assert client_call(of_client) == "[2000, 2000] False\n"
    pip(of_service, "install", client)
    assert client_call(of_service) == "[2000, 2000] True\n"
    assert "Install it" in run([of_client / "bin" / "python", "-c", WITH_NO_SERVICE], tmp_path)
    assert run([of_service / "bin" / "python", "-c", ESTIMATOR_CALL, customers], tmp_path) == "4\n"
    outputs = "-o", "out.xlsx", "--report", "out.html"
    assert "4 clusters" in run(
        [of_service / "bin" / "covey", "cluster", customers, *outputs], tmp_path
    )
    assert "</html>" in (tmp_path / "out.html").read_text()
