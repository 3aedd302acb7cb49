"""The README's and the manual's examples do what they show."""

import ast
import json
import re
import subprocess
import sys

import pytest

from tests.support.harness import ROOT
from tests.support.manual import SHOWN_URL, like_the_repository, run, run_shell, sections

README = (ROOT / "README.md").read_text()
CALLS = re.findall(r"```sh\n([^`]*curl[^`]*)```[^`]*```json\n([^`]*)```", README)
BODIES = re.findall(r"## `POST (\S+)`\n\n```json\n([^`]*)```", (ROOT / "docs/api.md").read_text())


def assert_shows(shown, actual):
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shows(value, actual[name])
    else:
        assert actual == (pytest.approx(shown, abs=0.005) if isinstance(shown, float) else shown)


def test_every_example_is_found():
    assert len(CALLS) == len(re.findall(r"```sh\n[^`]*curl", README)) > 0
    assert len(BODIES) == 4


@pytest.mark.parametrize(("commands", "shown"), CALLS, ids=range(len(CALLS)))
def test_a_readme_call_gives_the_answer_shown(covey, commands, shown):
    script = commands.replace("http://127.0.0.1:8000", covey.url)
    printed = subprocess.run(
        ["sh", "-ec", script], cwd=ROOT, capture_output=True, check=True
    ).stdout
    assert_shows(json.loads(shown), json.loads(printed))


@pytest.mark.parametrize(("path", "body"), BODIES)
def test_a_body_in_the_manual_succeeds(covey, path, body):
    assert covey.http.post(path, content=body).status_code == 200


def test_the_recipes_run_as_written(covey, tmp_path):
    script = "".join(re.findall(r"```sh\n([^`]*)```", (ROOT / "docs/recipes.md").read_text()))
    script = script.replace("http://127.0.0.1:8000", covey.url).replace("50000", "600")
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    script = script.replace(".venv/bin/python", sys.executable)
    ended = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-2000:] + ended.stderr
    profiles, [label], scores, ratios, topics = map(ast.literal_eval, ended.stdout.splitlines())
    assert len(profiles) == 4
    assert "low age" in profiles[label]["summary"]
    assert scores["adjusted_rand_index"] > 0.9
    assert sum(ratios) == pytest.approx(1)
    assert all(len({name.split(",")[0] for name in topic["examples"]}) == 1 for topic in topics)
    for picture in ("contingency.png", "scree.png", "map.png"):
        assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")
    assert ">0060<" in (tmp_path / "tree.svg").read_text()


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_the_commands_run_as_written(tmp_path, page):
    text = (ROOT / page).read_text()
    script = "".join(re.findall(r"```sh\n(?:\.venv/bin/)?(covey [^`]*)```", text))
    printed = run_shell(script, like_the_repository(tmp_path))
    assert all(shown in printed for shown in re.findall(r"```text\n([^`]*)```", text))
    assert (tmp_path / "segments.csv").read_text().startswith("customer_id,age,")
    assert "60 rows fall into 4 clusters" in (tmp_path / "segments.html").read_text()


def test_the_python_clients_example_prints_what_it_shows(covey):
    example = sections("python.md")["Clustering a DataFrame"]
    script = example["python"].replace(SHOWN_URL, covey.url)
    assert run([sys.executable, "-"], ROOT, script, PYTHONPATH="client") == example["text"]
