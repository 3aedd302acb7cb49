"""Ordinary text files that could be split, headed or counted in another way."""

import json
import unicodedata

import pyarrow.compute as pc
import pytest

from app.formats import files
from app.formats.files.base import composed
from app.formats.table import FRACTION
from app.limits import Limits
from tests.support.uploads import xlsx


def reading(text, **options):
    content = text.encode() if isinstance(text, str) else text
    return files.read(content, files.Options(**options), Limits(10**6, 10**9, threads=1))


def columns(text, **options):
    table = reading(text, **options).table
    numbers = dict(zip(table.number_names, table.numbers.T.tolist(), strict=True))
    return {name: {**table.texts, **numbers}[name] for name in table.names}


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("age,weight\n31,70 kg\n45,82 kg\n", {"age": [31, 45], "weight": [70, 82]}),
        ("People\nage,net weight\n31,70 kg\n45,82 kg\n", {"age": [31, 45], "net weight": [70, 82]}),
        ("n,at\n1,12 Main St\n2,7 Elm Rd\n", {"n": [1, 2], "at": ["12 Main St", "7 Elm Rd"]}),
        ("31,70 kg\n45,82 kg\n", {"x0": [31, 45], "x1": [70, 82]}),
        ("weight\n31,70 kg\n45,82 kg\n", {"weight": [31.7, 45.82]}),
        ("name x\nAnn 1,5\nBo 2,5\n", {"name": ["Ann", "Bo"], "x": [1.5, 2.5]}),
        ("Ann 1,5\nBo 2,5\n", {"x0": ["Ann", "Bo"], "x1": [1.5, 2.5]}),
        ("name;kg, net\nAnn;1,5\nBo;2,5\n", {"name": ["Ann", "Bo"], "kg, net": [1.5, 2.5]}),
    ],
)
def test_a_comma_between_digits_separates_cells_or_decimals_as_the_header_says(text, read):
    assert columns(text) == read


@pytest.mark.parametrize("header", ["text", "customer comment", "What did you think of us?", None])
@pytest.mark.parametrize(
    "sentences",
    [
        [f"My order {n} arrived late" for n in range(1000, 1030)],
        ["My order 1000 arrived late", "I got 2", "It broke after 3 days of light use"],
        ["Sorry, but my order came late", "Well, no, I paid 1,000 for 2", "Fine; thanks"] * 3,
    ],
    ids=["alike", "uneven", "punctuated"],
)
def test_sentences_are_one_column(header, sentences):
    text = "\n".join([header, *sentences] if header else sentences)
    assert columns(text) == {header or "x0": sentences}


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("name town job age\nAnn Paris cook 31\nBo Lyon vet 45\n", ["Bo", "Lyon", "vet", 45]),
        ("A11 6 A34 A43 A65\nA12 48 A32 A46 A61\n", ["A12", 48, "A32", "A46", "A61"]),
        ("Ann Lee   New York   31\nBo        Lyon       45\n", ["Bo", "Lyon", 45]),
        ("label, text\npos, a fine film\nneg, a bad film\n", ["neg", "a bad film"]),
    ],
)
def test_a_table_of_words_is_no_prose(text, last):
    assert [cells[-1] for cells in columns(text).values()] == last


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("#,work,level\na,Lab,Low\nb,Shop,High\nc,Bank,Mid\n", "#,work,level"),
        ("# Notes\n#\twork\na\tLab\nb\tShop\nc\tBank\n", "#,work"),
        ("# name age\n1 Ann 31\n2 Bo 45\n3 Cy 20\n", "#,name,age"),
        ("# kind,work\nfew,Lab\nmany,Shop\nfew,Lab\n", "kind,work"),
        ("# two, things\nkind,work\nfew,Lab\nmany,Shop\nfew,Lab\n", "kind,work"),
        ("id,work,Excel,R\na,Lab,Excel,\nb,Shop,,R\nc,Lab,Excel,\n", "id,work,Excel,R"),
        ("id,Excel,R\na,Excel,NA\nb,Excel,R\nc,Excel,NA\n", "id,Excel,R"),
        ("word,kind,size\ncat,noun,big\nword,noun,big\nrun,noun,big\n", "word,kind,size"),
        ("a,Lab,Excel,\nb,Shop,,R\nc,Lab,Excel,\n", "x0,x1,x2,x3"),
        ("a,Lab,Excel,R\nb,Shop,,R\nc,Lab,Excel,\n", "x0,x1,x2,x3"),
    ],
)
def test_a_header_above_words_is_neither_lost_nor_a_row(text, names):
    table = reading(text).table
    assert (table.names, table.n_rows) == (names.split(","), 3)


@pytest.mark.parametrize(
    ("delimiter", "cells", "numbers"),
    [
        (",", ["800", "1,300"], [800, 1300]),
        (",", ["5", "1,234"], [5, 1234]),
        (",", ["52,000", "61,234"], [52000, 61234]),
        (",", ["$1,234", "$5,678"], [1234, 5678]),
        (",", ["800", "1.300"], [800, 1.3]),
        (";", ["800", "1.300"], [800, 1300]),
        (";", ["800", "1,300", "2,5"], [800, 1.3, 2.5]),
        ("\t", ["800 €", "1.300 €"], [800, 1300]),
        ("\t", ["2", "1.250"], [2, 1.25]),
        (",", ["$ (800)", "$ 1,300", " $ -   ", "$(2,500)"], [-800, 1300, 0, -2500]),
        (
            ",",
            ["-$5", "$-6", "($7)", "$8-", "+$9", "$        (2,518.34)"],
            [-5, -6, -7, -8, 9, -2518.34],
        ),
        (";", ["(1.200,50) €", "- €", "5,5- €", "(3 €)"], [-1200.5, 0, -5.5, -3]),
        (",", ["(5)%", "(6%)", "7%"], [-5, -6, 7]),
        (",", ["USD 5", "USD (6)"], [5, -6]),
        (";", ["R$ 5,50", "R$ (6,25)"], [5.5, -6.25]),
    ],
)
def test_thousands_and_accountants_amounts_are_numbers(delimiter, cells, numbers):
    text = f"n{delimiter}cost\n" + "".join(f'a{delimiter}"{cell}"\n' for cell in cells)
    assert columns(text)["cost"] == numbers
    assert reading(text).table.faults == {}


def test_a_guess_at_thousands_is_reported_and_can_be_overruled():
    text = "n;cost\na;800\nb;1.300\n"
    read = reading(text)
    assert (read.detected.decimal, [n.code for n in read.notices]) == (",", ["decimal_guessed"])
    assert columns(text, decimal=".")["cost"] == [800, 1.3]


@pytest.mark.parametrize("cells", [["(1) Yes", "(2) No", "(1) Yes"], ["CAD101", "CAD-102"]])
def test_codes_are_no_amounts(cells):
    assert columns("x,code\n" + "".join(f"1.5,{cell}\n" for cell in cells))["code"] == cells


def test_a_bare_number_among_multiples_is_not_taken_for_one():
    fault = reading("n,views\na,1.2 k\nb,950\nc,3 k\n").table.faults["views"]
    assert 'Line 3, column "views" holds "950"' in fault


@pytest.mark.parametrize("pair", ["\u0301\u0316", "\u0f73\u0f73", "\uff9e\u0301"], ids=range(3))
def test_a_flood_of_combining_marks_is_never_sorted_as_one_run(pair, monkeypatch):
    marks, normalize, normalize_all = pair * 100_000, unicodedata.normalize, pc.utf8_normalize

    def of_one(form, text):
        # To NFC the half-width mark is a letter, which ends a run.
        assert len(text) < 1_000 or (form == "NFC" and "\uff9e" in text)
        return normalize(form, text)

    def of_all(cells, form):
        assert all(len(cell) < 1_000 for cell in cells.to_pylist())
        return normalize_all(cells, form)

    monkeypatch.setattr(unicodedata, "normalize", of_one)
    monkeypatch.setattr(pc, "utf8_normalize", of_all)
    for text in (f"x,y{marks}\n1,1.5{marks}\n2,b\n", json.dumps([{"y": f"1,5{marks}"}] * 2)):
        [cells] = reading(text).table.texts.values()
        assert len(cells[0]) > len(marks)


def test_a_long_text_is_composed_as_a_short_one_is():
    text = ("Ko\u0308ln e\u0302\u0323 \u1112\u1161\u11ab " + "\u2605" * 40 + "a\u0301") * 20
    assert composed(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize(
    ("cells", "codes", "unit"),
    [
        ([0.45, 0.07, 1.2], ["0%", "0.00%", "0.0%;[Red]-0.0%"], FRACTION),
        ([0.45, 0.07, 1.2], ["0%", "0%", "General"], FRACTION),
        ([0.45, "7%", 1.2], ["0%", "@", "0%"], FRACTION),
        ([0.45, 0.07, 1.2], ["0%", "0.00", "0.00"], None),
        ([0.45, 0.07, 1.2], ['0.00"%"', r"0.00\%", "0.00_%"], None),
    ],
)
def test_a_column_that_a_sheet_shows_as_percentages_holds_fractions(cells, codes, unit):
    def formatted(sheet):
        for row, code in enumerate(codes, 4):
            sheet.cell(row, 3).number_format = code
        sheet["B1"].number_format = "0%"

    rows = [["Shares", 0.5], [], [None, "x", "share"], *([None, 2.5, cell] for cell in cells)]
    read = reading(xlsx(formatted, S=rows))
    assert read.table.numbers[:, 1].tolist() == [0.45, 0.07, 1.2]
    assert (read.table.units, read.table.faults) == ({"share": unit} if unit else {}, {})
    assert "units_removed" not in [notice.code for notice in read.notices]
