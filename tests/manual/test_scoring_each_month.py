"""A year of a model, as its guide shows it."""

import csv

import pytest

from tests.support.manual import like_the_repository, run_shell, sections

pytestmark = pytest.mark.slow

SECTIONS = sections("scoring-each-month.md")


def test_the_segments_keep_their_names_through_the_year(tmp_path):
    run_shell(SECTIONS["The files"]["sh"], like_the_repository(tmp_path))
    example = SECTIONS["On the command line"]
    printed = run_shell(example["sh"], tmp_path)
    assert [line for line in example["text"].splitlines() if line not in printed] == []

    assert "Professionals" in (tmp_path / "january.html").read_text()
    for file in "scored.csv", "refitted.csv":
        rows = list(csv.DictReader((tmp_path / file).read_text().splitlines()))
        assert sum(row["cluster_name"].lower() == row["segment"] for row in rows) > 0.95 * 600
