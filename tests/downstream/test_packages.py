"""Covey, installed outside the checkout without the tests' tools, serves all that it should."""

import re
import sys

import pytest

from tests.support.harness import ROOT, Service
from tests.support.manual import run


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both installs, since the dependencies take most of the time."""
    folder = tmp_path_factory.mktemp("venv")
    run([sys.executable, "-m", "venv", "."], folder)
    return folder


def pip(venv, *arguments):
    return run([venv / "bin" / "python", "-m", "pip", "--quiet", *arguments], venv)


def wheel(venv):
    """Return what to install, and the folder that it is made from."""
    pip(venv, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    [built] = (venv / "dist").glob("covey-*-py3-none-any.whl")
    return built, ROOT


def repository(venv):
    """pip takes the last commit, and a clone holds that without any changes since."""
    run(["git", "clone", "--quiet", ROOT, "clone"], venv)
    return f"git+{(venv / 'clone').as_uri()}", venv / "clone"


@pytest.fixture(params=[wheel, repository])
def source(request, venv):
    """Install Covey, and return the folder that it came from."""
    requirement, folder = request.param(venv)
    pip(venv, "install", "--constraint", folder / "constraints.txt", requirement)
    yield folder
    pip(venv, "uninstall", "--yes", "covey")


@pytest.fixture
def installed(source, venv, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    # Many projects have a package of this name, and Covey may be started in their folder.
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__init__.py").write_text("raise SystemExit('not Covey')")
    with Service(tmp_path / "data", (venv / "bin" / "covey", "serve")) as service:
        yield service


def test_an_install_serves_the_page_the_docs_a_clustering_and_a_job(installed, source):
    def get(path):
        return installed.http.get(path).raise_for_status()

    assert get("/").content == (source / "app/server/web/index.html").read_bytes()
    for file in (source / "app/server/web/static").iterdir():
        assert get(f"/static/{file.name}").content == file.read_bytes()

    swagger_files = re.findall(r'(?:src|href)="([^"]+)"', get("/docs").text)
    assert any(b"SwaggerUIBundle" in content for content in [get(f).content for f in swagger_files])
    assert "/cluster" in get("/openapi.json").json()["paths"]

    dataset = installed.upload((ROOT / "samples" / "customers.csv").read_bytes())
    assert installed.cluster(dataset=dataset, missing="mean", n_clusters=4)["n_samples"] == 60
    assert installed.cluster(dataset="iris", n_clusters=3)["sizes"] == [50, 62, 38]

    job = installed.submit("/reduce", dataset="iris", method="tsne")
    assert get(f"/jobs/{job}/result?wait=60").json()["trustworthiness"] > 0.98
    assert get(f"/jobs/{job}/export?format=png").content.startswith(b"\x89PNG")
