"""A year of a model, in each of the three ways that its guide shows."""

import csv

import pytest

from tests.support.manual import SHOWN_URL, like_the_repository, run_python, run_shell, sections

pytestmark = pytest.mark.slow

SECTIONS = sections("scoring-each-month.md")


@pytest.mark.parametrize("way", list(SECTIONS)[1:-1])
def test_the_segments_keep_their_names_through_the_year(covey, tmp_path, way):
    covey.http.delete("/models/customers")
    run_shell(SECTIONS["The files"]["sh"], like_the_repository(tmp_path))
    example = {kind: text.replace(SHOWN_URL, covey.url) for kind, text in SECTIONS[way].items()}
    if "sh" in example:
        printed = run_shell(example["sh"], tmp_path)
    else:
        printed = run_python(example["python"], tmp_path)
    assert [line for line in example["text"].splitlines() if line not in printed] == []

    assert "Professionals" in (tmp_path / "january.html").read_text()
    for file in "scored.csv", "refitted.csv":
        rows = list(csv.DictReader((tmp_path / file).read_text().splitlines()))
        assert sum(row["cluster_name"].lower() == row["segment"] for row in rows) > 0.95 * 600
