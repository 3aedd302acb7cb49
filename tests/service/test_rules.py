"""Rules, in words, as JSON and as SQL."""

import io
import operator
import sqlite3

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import psycopg
import pytest

from app.core.phrases import percent
from app.service.models import catalog

ODD_NAME, ODD_VALUE = 'plan"; DROP TABLE t; --', 'it\'s; \\ 100% "gold"'
TYPES = {ODD_NAME: "TEXT", "spend": "DOUBLE PRECISION", "joined": "DATE", "size": "TEXT"}
TYPES |= {"active": "BOOLEAN", "q": "INTEGER", "ticked": "TEXT"}


def customers(seed):
    rng = np.random.default_rng(seed)

    def row():
        cells = {
            ODD_NAME: str(rng.choice([ODD_VALUE, "Basic", "basic", "Plus"])),
            "spend": round(float(rng.lognormal(4)), 2),
            "joined": str(np.datetime64("2020-01-01") + rng.integers(1_000)),
            "size": str(rng.choice(["small", "medium", "large"])),
            "active": bool(rng.integers(2)),
            "q": int(rng.choice([1, 2, 3, 4, 5, 99])),
        }
        cells = {name: None if rng.random() < 0.06 else cell for name, cell in cells.items()}
        return cells | {"ticked": "x" if rng.random() < 0.5 else None}

    return [row() for _ in range(400)]


def meets(condition, row):
    cell, value = row[condition["column"]], condition["value"]
    if cell is None or cell in condition["na_values"]:
        return condition["missing"]
    tests = {"<": operator.lt, ">=": operator.ge, "in": lambda a, b: a in b}
    return tests.get(condition["operator"], lambda a, b: a not in b)(cell, value)


def applied(rules, rows):
    labels = []
    for row in rows:
        [rule] = (r for r in rules["rules"] if all(meets(c, row) for c in r["conditions"]))
        labels.append(rule["cluster"])
    return labels


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request):
    if request.param == "postgresql":
        url = request.getfixturevalue("servers").database.new_database()
        connection = psycopg.connect(url, cursor_factory=psycopg.RawCursor)
    else:
        connection = {"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(":memory:")
    yield connection, "?" if request.param == "sqlite" else "$"
    connection.close()


def test_the_sql_gives_every_row_what_the_json_does(direct, name, database):
    (connection, mark), rows = database, customers(1)
    rows[0] |= {ODD_NAME: "never seen", "size": "huge"}
    columns = ", ".join(f""" "{n.replace('"', '""')}" {kind}""" for n, kind in TYPES.items())
    connection.execute(f"CREATE TABLE t (n INTEGER, {columns})")
    marks = ", ".join(f"{mark}{n + 1}" for n in range(len(TYPES) + 1))
    for number, row in enumerate(rows):
        connection.execute(f"INSERT INTO t VALUES ({marks})", [number, *map(row.get, TYPES)])
    used = set()
    for features in [
        list(TYPES),
        [ODD_NAME, "q"],
        ["joined", "spend"],
        ["size", "active", "ticked"],
    ]:
        fit = {"prepare": "auto", "features": features, "na_values": {"q": [99]}, "n_clusters": 6}
        result = direct.cluster(data=customers(0), **fit, include=["rules"], save_as=name)
        assert direct.rules(name).model_dump() == result["rules"]
        found = connection.execute(f"SELECT {catalog.as_sql(direct.rules(name))} FROM t ORDER BY n")
        assert [label for (label,) in found.fetchall()] == applied(result["rules"], rows)
        used |= set(result["rules"]["columns"])
    assert used == set(TYPES)


def test_the_fidelity_is_what_new_rows_get_also_after_a_merge(direct, name, rng):
    def survey():
        traits = rng.normal(size=(3_000, 2)) @ loadings + rng.normal(size=(3_000, 25))
        return pd.DataFrame((traits + 3.5).round().clip(1, 6)).add_prefix("q").to_dict("records")

    loadings = rng.normal(size=(2, 25))
    direct.cluster(data=survey(), n_clusters=4, save_as=name)
    new, fidelities = survey(), []
    for _ in range(2):
        rules, labels = direct.rules(name).model_dump(), direct.predict(name, data=new)["labels"]
        share = np.mean(np.equal(applied(rules, new), labels))
        assert rules["fidelity"] == pytest.approx(share, abs=0.05)
        assert len(rules["columns"]) <= 6
        assert len(rules["rules"]) <= 12
        fidelities.append(rules["fidelity"])
        direct.edit(name, merge=[direct.model(name)["cluster_ids"][:2]])
    assert fidelities[1] >= fidelities[0] > 0.7


def test_rules_are_in_round_numbers_and_say_where_a_gap_goes(direct):
    ages = [*range(21, 28), *range(21, 28), *range(61, 69)]
    result = direct.cluster(data=[{"age": age} for age in ages], n_clusters=2, include=["rules"])
    texts = [rule["text"] for rule in result["rules"]["rules"]]
    assert texts == ["age is under 40 (or is empty)", "age is 40 or more"]
    assert (result["rules"]["fidelity"], result["rules"]["columns"]) == (1, ["age"])


def test_times_that_single_precision_would_confuse(direct):
    times = [[1_700_000_000 + step] for step in [*range(10), *range(30, 40)]]
    rules = direct.cluster(data=times, n_clusters=2, include=["rules"])["rules"]
    assert applied(rules, [{"x0": time} for (time,) in times]) == [0] * 10 + [1] * 10


def test_max_rules_is_kept_and_the_files_show_them(direct):
    body = {"dataset": "iris", "n_clusters": 3, "include": ["rules"], "max_rules": 3}
    rules = direct.cluster(**body)["rules"]
    sheet = openpyxl.load_workbook(io.BytesIO(direct.export("/cluster", "xlsx", **body)))["Rules"]
    texts = [rule["text"] for rule in rules["rules"]]
    assert [row[2:] for row in sheet.values][1:] == [(text, rules["fidelity"]) for text in texts]
    assert len(texts) == 3
    report = direct.export("/cluster", "html", **body).decode()
    assert all(words in report for words in [*texts, f"to {percent(rules['fidelity'])} of rows"])


def test_vectors_alone_have_no_rules(direct):
    data = [{"v": [n, n % 2]} for n in range(8)]
    result = direct.cluster(data=data, n_clusters=2, include=["rules"])
    assert result["rules"] is None
    assert "No value for rules" in result["warnings"][-1]["message"]
