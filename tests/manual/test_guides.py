"""The tutorial and the how-to guides print what they show, and write the files that they name."""

import re

import pytest

from tests.conftest import shared_settings
from tests.support.harness import Service
from tests.support.manual import (
    SHOWN_URL,
    blocks,
    like_the_repository,
    run_python,
    run_shell,
    sections,
)

pytestmark = pytest.mark.slow

SIGNATURES = {
    "png": b"\x89PNG",
    "svg": b"<?xml",
    "html": b"<!doctype",
    "xlsx": b"PK",
    "parquet": b"PAR1",
}


def lines(text):
    return [line.rstrip() for line in text.splitlines()]


def follow(page, service, folder):
    """Make the page's sample files, and then run all its Python as one script."""
    for block in blocks(page, "sh"):
        if block.startswith("python samples/"):
            run_shell(block, folder)
    script = "".join(blocks(page, "python")).replace(SHOWN_URL, service.url)
    assert lines(run_python(script, folder)) == lines("".join(blocks(page, "text")))

    exports = re.findall(r'covey\.export\(\w+, "(\w+\.(\w+))"', script)
    assert exports
    for file, ending in exports:
        assert (folder / file).read_bytes().lower().startswith(SIGNATURES[ending].lower())


@pytest.mark.parametrize("guide", ["tutorial", "segments", "topics", "places", "correcting"])
def test_a_guide_prints_what_it_shows(covey, tmp_path, guide):
    follow(f"docs/{guide}.md", covey, like_the_repository(tmp_path))


def test_the_guide_to_a_large_table_prints_what_it_shows(request, tmp_path):
    page = "docs/large-table.md"
    [sources] = re.findall(r'COVEY_SOURCES="(.*)" make run', "".join(blocks(page, "sh")))
    (tmp_path / "lake").mkdir()
    settings = shared_settings(request) | {"sources": sources.replace("$PWD", str(tmp_path))}
    with Service(tmp_path / "data", **settings) as service:
        follow(page, service, tmp_path)


def test_the_check_of_a_deployment_succeeds(covey, tmp_path):
    script = sections("deploying.md")["Check it"]["sh"].replace(SHOWN_URL, covey.url)
    assert "[50,62,38]" in run_shell(script, tmp_path, COVEY_API_KEYS="key")
