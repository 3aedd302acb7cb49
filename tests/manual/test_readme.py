"""The examples of the README and of the reference pages do what they show."""

import json
import re

import pytest

from tests.support.harness import ROOT
from tests.support.manual import SHOWN_URL, blocks, like_the_repository, run_python, run_shell

BODIES = re.findall(
    r"## `POST (\S+)`\n[^#]*?```json\n([^`]*)```", (ROOT / "docs/api.md").read_text()
)


def assert_shows(shown, actual):
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shows(value, actual[name])
    else:
        assert actual == (pytest.approx(shown, abs=0.005) if isinstance(shown, float) else shown)


def test_the_readme_is_short():
    assert len((ROOT / "README.md").read_text().splitlines()) < 150


def test_the_readmes_call_gives_the_answer_shown(covey):
    [call] = [block for block in blocks("README.md", "sh") if "curl" in block]
    [shown] = blocks("README.md", "json")
    printed = run_shell(call.replace(SHOWN_URL, covey.url), ROOT)
    assert_shows(json.loads(shown), json.loads(printed))


@pytest.mark.parametrize(
    "page", ["README.md", pytest.param("docs/python.md", marks=pytest.mark.slow)]
)
def test_the_clients_example_prints_what_it_shows(covey, page):
    scripts = blocks(page, "python")
    printed = run_python("".join(scripts).replace(SHOWN_URL, covey.url), ROOT)
    assert printed == "".join(blocks(page, "text")[-len(scripts) :])


@pytest.mark.parametrize(
    "page", ["README.md", pytest.param("docs/command-line.md", marks=pytest.mark.slow)]
)
def test_the_commands_run_as_written(tmp_path, page):
    commands = (block.removeprefix(".venv/bin/") for block in blocks(page, "sh"))
    script = "".join(block for block in commands if block.startswith("covey "))
    printed = run_shell(script, like_the_repository(tmp_path))
    assert blocks("README.md", "text")[0] in printed
    assert (tmp_path / "segments.csv").read_text().startswith("customer_id,age,")
    assert "60 rows fall into 4 clusters" in (tmp_path / "segments.html").read_text()


def test_each_analysis_has_an_example():
    assert [path for path, _ in BODIES] == ["/cluster", "/reduce", "/evaluate", "/select-k"]


@pytest.mark.parametrize(("path", "body"), BODIES)
def test_a_body_in_the_manual_succeeds(covey, path, body):
    assert covey.http.post(path, content=body).status_code == 200


def test_the_bodies_that_prepare_a_table_succeed(covey):
    dataset = covey.upload((ROOT / "samples/customers.csv").read_bytes())
    for body in blocks("docs/preparing.md", "json"):
        response = covey.http.post("/cluster", json=json.loads(body) | {"dataset": dataset})
        assert response.status_code == 200, response.text
