"""The README's and the manual's examples do what they show."""

import json
import re
import subprocess

import pytest

from tests.harness import ROOT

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
    printed = subprocess.run(["sh", "-ec", script], capture_output=True, check=True).stdout
    assert_shows(json.loads(shown), json.loads(printed))


@pytest.mark.parametrize(("path", "body"), BODIES)
def test_a_body_in_the_manual_succeeds(covey, path, body):
    assert covey.http.post(path, content=body).status_code == 200
