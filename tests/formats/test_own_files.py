"""A caller's file comes back with each cell as it went in, as LibreOffice or Arrow reads it."""

import csv
import io
import json
import math
import shutil
import subprocess
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InvalidRequestError, TooLargeError
from app.formats import files
from app.formats.writing import csv as csv_writer
from app.formats.writing import frames, parquet, workbook
from app.formats.writing.destination import Destination
from app.formats.writing.number_formats import shown
from app.formats.writing.original import Original
from app.limits import Limits
from tests.support import uploads

LIMITS = Limits(10**7, 10**9, 1)
NUMBER_FORMATS = [
    *("General", "0", "00000", "0.00", "#,##0", "#,##0.000", "0%", "0.0%", "0.00E+00", "#.0#"),
    *("[$€-407]#,##0.00", '"$"#,##0', "\\£0.00", '0.0" kg"', "000-00-0000", '0.0,"k"', "##0.0E+0"),
    *('#,##0.00;[Red](#,##0.00);"nil"', "+0;-0;0", '[>=1000]0,"k";0.0', 'General" m"', "@"),
    '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',
    *(2, 3, 9, 10),
]
TIME_FORMATS = [
    *("yyyy-mm-dd", "yyyy-mm-dd hh:mm", "dd/mm/yy", "d mmm yyyy", "dddd, mmmm d", "mm:ss"),
    *("h:mm AM/PM", "[h]:mm:ss", "hh:mm:ss.00", 'yyyy"年"m"月"'),
]
TEXTS = [
    *("007", "1.10", "<r>a & b</r>", " padded ", 'say "hi"', "two\nlines", "a,b;c"),
    *("客户", "😀", "TRUE", "1e5", "-5%", "2024-01-01", "it's"),
]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return Destination(tmp_path_factory.mktemp("written") / "file", lambda _: None)


def exported(content, kind, out, id_column=None, **options):
    """Return the file with a column `added` of the rows' numbers, each with a half."""
    original = Original(content, files.Options(**options), LIMITS)
    added = np.arange(files.read(content, original.options, LIMITS).table.n_rows) + 0.5
    rows = ([x] for x in added.tolist())
    table = frames.with_added(original.frames(as_plain=kind != "parquet"), {"added": added})
    if kind == "csv" and original.is_text_file:
        return original.as_text_file(["added"], rows)
    if kind == "csv":
        csv_writer.write(table, out, as_typed=True)
    elif kind == "parquet":
        parquet.write(table, out)
    else:
        workbook.write([original.as_sheet("Rows", ["added"], rows, id_column)], out)
    return out.path.read_bytes()


def rows_in(content, delimiter=","):
    text = io.StringIO(content.decode("utf-8-sig"), newline="")
    return list(csv.reader(text, delimiter=delimiter))


def first_sheet(content):
    return openpyxl.load_workbook(io.BytesIO(content)).worksheets[0]


def in_libreoffice(folder, contents, *options):
    """Return the cells that it shows of each file, by the file's name."""
    if not (soffice := shutil.which("soffice")):
        pytest.skip("LibreOffice is not on the PATH")
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    command = soffice, f"-env:UserInstallation={folder.as_uri()}/profile", "--headless", *options
    convert = "--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", "shown"
    subprocess.run([*command, *convert, *contents], cwd=folder, check=True, capture_output=True)
    return {
        name: rows_in((folder / "shown" / name).with_suffix(".csv").read_bytes())
        for name in contents
    }


def generated_workbook(seed):
    rng, file = np.random.default_rng(seed), io.BytesIO()

    def one_of(choices):
        return choices[rng.integers(len(choices))]

    options = {"date_1904": seed % 3 == 1, "constant_memory": seed % 2 == 1}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("Sales")
        sheet.set_column(2, 2, options={"hidden": True})
        sheet.set_row(5, options={"hidden": True})
        sheet.write_row(0, 0, ["name", "amount", "salary", "when", "note", "mixed"])
        for row in range(1, 40):
            sheet.write_string(row, 0, f"n{row}")
            for column in 1, 2:
                number = round(rng.normal() * 10.0 ** rng.integers(7), rng.integers(5)) + 0.0
                style = book.add_format({"num_format": one_of(NUMBER_FORMATS)})
                sheet.write_number(row, column, number, style)
            days = rng.integers(61, 40_000) + rng.integers(1440) / 1440
            sheet.write_number(row, 3, days, book.add_format({"num_format": one_of(TIME_FORMATS)}))
            sheet.write_string(row, 4, one_of(TEXTS))
            if (mixed := one_of([True, None, 3.4, "_x0041_", "=NA()"])) == "=NA()":
                sheet.write_formula(row, 5, mixed, value="#N/A")
            else:
                sheet.write(row, 5, mixed)
    return file.getvalue()


def values_and_formats(sheet):
    return [[(cell.value, cell.number_format) for cell in row[:5]] for row in sheet]


@pytest.mark.parametrize("seed", range(3))
def test_a_workbooks_cells_keep_their_values_and_formats_and_stay_hidden(seed, out):
    content = generated_workbook(seed)
    before, after = first_sheet(content), first_sheet(exported(content, "xlsx", out))
    assert values_and_formats(after) == values_and_formats(before)
    assert [key for key, each in after.column_dimensions.items() if each.hidden] == ["C"]
    assert [key for key, each in after.row_dimensions.items() if each.hidden] == [6]
    assert [cell.value for cell in after["G"]] == ["added", *np.arange(39) + 0.5]


@pytest.mark.slow
def test_libreoffice_shows_a_workbooks_exports_as_it_shows_the_workbook(out, tmp_path):
    given = {f"{seed}.xlsx": generated_workbook(seed) for seed in range(12)}
    back = {f"back-{name}": exported(content, "xlsx", out) for name, content in given.items()}
    seen = in_libreoffice(tmp_path, given | back)
    for name, content in given.items():
        assert [row[:-1] for row in seen[f"back-{name}"]] == seen[name]
        for ours, theirs in zip(rows_in(exported(content, "csv", out)), seen[name], strict=True):
            # Spaces only align an amount, and a sign before a word is defused.
            assert [cell.lstrip("'").replace(" ", "") for cell in ours[:-1]] == [
                cell.replace(" ", "") for cell in theirs
            ]


def test_a_workbook_as_csv_is_what_its_cells_show_with_no_needless_quotes(out):
    def format_cells(sheet):
        for row in sheet["A2:C3"]:
            for cell, code in zip(row, ["00000", "0%", "mm-dd-yy"], strict=True):
                cell.number_format = code

    rows = [["zip", "rate", "day", "x"], [501, 0.01, 45_000, 0.1 + 0.2], [7, -0.5, 1, "a;b"]]
    assert exported(uploads.xlsx(format_cells, S=rows), "csv", out) == (
        b'zip,rate,day,x,added\n00501,1%,2023-03-15,0.3,0.5\n00007,-50%,1900-01-01,"a;b",1.5\n'
    )


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (1.5, "yyyy-mm-dd hh:mm", "1900-01-01 12:00"),
        (1234567890123456.0, "General", "1234567890123456"),
        (1.005, "0.00", "1.01"),
        (-1.5, "[h]:mm", "-36:00"),
        (1.25, "# ?/?", "1.25"),
        (7.0, ";;;", "7"),
        (1e300, "yyyy", "1E+300"),
    ],
)
def test_a_number_is_shown_as_in_excel_or_else_in_full(number, code, text):
    assert shown(number, code) == text


@given(
    st.floats(allow_nan=False, allow_infinity=False), st.text('0#?,.;%E+[]<$"\\/@ymdhs', max_size=9)
)
def test_any_format_shows_something(number, code):
    assert shown(number, code)


def test_the_first_days_merged_cells_and_notes_come_back_and_added_columns_show(out):
    def lay_out(sheet):
        sheet.merge_cells("A4:A5")
        sheet.column_dimensions.group("D", "XFD", hidden=True)

    noon = datetime(1900, 1, 1, 12)
    rows = [["Sales"], [], ["shop", "at", "x"], ["a", noon, 1], [None, noon, 2], ["b", noon, 3]]
    content = uploads.xlsx(lay_out, S=rows)
    sheet = first_sheet(exported(content, "xlsx", out))
    assert [row[:3] for row in sheet.values] == list(first_sheet(content).values)
    assert [cell.value for cell in sheet["D"]] == [None, None, "added", 0.5, 1.5, 2.5]
    assert str(sheet.merged_cells) == "A4:A5"
    assert not any(each.hidden for each in sheet.column_dimensions.values())
    assert [row[0] for row in rows_in(exported(content, "csv", out))] == ["shop", "a", "a", "b"]


def test_a_text_is_whole_or_refused_by_its_length_in_utf_16(out):
    texts = ["😀" * 16_383, "<r>a & b</r>"]
    workbook.write([workbook.Sheet("Rows", [texts])], out)
    assert list(first_sheet(out.path.read_bytes()).values) == [tuple(texts)]
    with pytest.raises(TooLargeError, match="row 1, column 2"):
        workbook.write([workbook.Sheet("Rows", [["a", "😀" * 20_000]])], out)


def test_a_texts_numbers_show_as_typed_in_a_workbook_and_its_codes_are_text(out):
    content = b"id,section,price,x\n1.5,1.10,2.50,0.30000000000000004\n7,1.1,3,1234567890123.4567\n"
    sheet = first_sheet(exported(content, "xlsx", out, id_column="id"))
    assert [row[:4] for row in sheet.values][1:] == [
        ("1.5", "1.10", 2.5, 0.30000000000000004),
        ("7", "1.1", 3, "1234567890123.4567"),
    ]
    assert [cell.number_format for cell in sheet["C"][1:]] == ["0.00", "0"]


def generated_text(seed):
    rng, delimiter = np.random.default_rng(seed), ",;\t|"[seed % 4]

    def number():
        text = f"{rng.normal() * 10.0 ** rng.integers(9):.{rng.integers(5)}f}"
        return text.replace(".", ",") if delimiter == ";" else text

    rows = [["name", "a", "b", "note"]]
    rows += [[f"n{n}", number(), number(), str(rng.choice([*TEXTS, ""]))] for n in range(30)]
    quoting = csv.QUOTE_ALL if seed % 3 else csv.QUOTE_MINIMAL
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(rows)
    return rows, text.getvalue().encode(), delimiter


@pytest.mark.parametrize("seed", range(12))
def test_a_text_files_cells_come_back_in_text_and_in_parquet(seed, out):
    rows, content, delimiter = generated_text(seed)
    assert [row[:-1] for row in rows_in(exported(content, "csv", out), delimiter)] == rows
    table = pq.read_table(io.BytesIO(exported(content, "parquet", out)))
    assert [[cell.strip() for cell in list(row.values())[:-1]] for row in table.to_pylist()] == [
        [cell.strip() for cell in row] for row in rows[1:]
    ]


@pytest.mark.slow
def test_libreoffice_shows_a_text_files_workbook_as_it_was_typed(out, tmp_path):
    given = {f"{seed}.xlsx": generated_text(seed) for seed in (0, 2, 3, 4, 6, 7)}
    back = {name: exported(content, "xlsx", out) for name, (_, content, _) in given.items()}
    for name, rows in in_libreoffice(tmp_path, back).items():
        assert [[cell.strip() for cell in row[:-1]] for row in rows] == [
            [cell.strip() for cell in row] for row in given[name][0]
        ]


@pytest.mark.parametrize(
    ("content", "added"),
    [
        (b"a;b\n1;2\n3;4\n", "0,5"),
        (b"a;b\n01.02.2024;2\n01.03.2024;4\n", "0,5"),
        (b"a;b\n1.25;2\n3;4\n", "0.5"),
        (b"a;b\n" + b"1;2\n" * 300 + b"1.25;4\n", "0.5"),
    ],
    ids=range(4),
)
def test_added_numbers_have_a_decimal_comma_among_semicolons_unless_the_file_has_points(
    content, added, out
):
    assert rows_in(exported(content, "csv", out), ";")[1][-1] == added


FORMULAS = ["x,=1+1,", "x;=1+1;", "x\t=1+1\t", 'x,"=1+1', "x\n=1+1\n", "x;@SUM(1);", "x,-1+1,"]


def with_formulas(out):
    """Yield files in which a formula lies within a cell: a caller's own, and Covey's."""
    rows = [["a", "x", "b"], *([text, n, text] for n, text in enumerate(FORMULAS))]
    for delimiter in ",;\t":
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
        yield exported(text.getvalue().encode(), "csv", out, delimiter=delimiter, header=True)
    for as_typed in True, False:
        csv_writer.write(lambda: [pa.table({"a": FORMULAS, "b": FORMULAS})], out, as_typed=as_typed)
        yield out.path.read_bytes()


def test_no_separator_splits_a_formula_out_of_a_cell(out):
    for content in with_formulas(out):
        for delimiter in ",;\t":
            cells = [cell for row in rows_in(content, delimiter) for cell in row]
            assert [cell for cell in cells if cell.startswith(("=", "@", "-"))] == []


@pytest.mark.slow
@pytest.mark.parametrize("separator", [44, 59])
def test_libreoffice_runs_no_formula_under_either_separator(separator, out, tmp_path):
    contents = {f"{n}.csv": content for n, content in enumerate(with_formulas(out))}
    seen = in_libreoffice(tmp_path, contents, f"--infilter=CSV:{separator},34,76")
    for name, content in contents.items():
        assert repr(seen[name]).count("=1+1") == content.count(b"=1+1") > 0


@pytest.mark.parametrize("text", ["thanks, @bob", "5,-", "1;-2", "to do:\n- eat\n-sleep", "a,=b"])
def test_text_that_no_reader_would_run_is_left_alone(text):
    assert csv_writer.defused(text) == text


COLUMNS = {
    pa.decimal128(30, 10): st.decimals(-(10**19), 10**19, places=10),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.bool_(): st.booleans(),
    pa.date32(): st.dates(),
    pa.timestamp("us"): st.datetimes(),
    pa.large_string(): st.sampled_from(TEXTS),
    pa.dictionary(pa.int32(), pa.string()): st.sampled_from(TEXTS),
    pa.list_(pa.string()): st.lists(st.sampled_from(TEXTS), max_size=2),
    pa.struct({"k": pa.int8()}): st.fixed_dictionaries({"k": st.integers(0, 9)}),
}
PARSERS = [Decimal, np.float32, float, int, json.loads, date.fromisoformat, datetime.fromisoformat]
PARSERS += [str, str, json.loads, json.loads]


@given(
    st.lists(st.tuples(*(st.none() | each for each in COLUMNS.values())), min_size=1, max_size=5)
)
def test_a_parquet_files_cells_come_back_in_parquet_and_in_text(out, rows):
    arrays = list(map(pa.array, zip(*rows, strict=True), COLUMNS))
    content = uploads.parquet(pa.table(arrays, names=[f"c{n}" for n in range(len(arrays))]))
    before = pq.read_table(io.BytesIO(content))
    after = pq.read_table(io.BytesIO(exported(content, "parquet", out))).drop_columns("added")
    assert (after.schema, repr(after.to_pylist())) == (before.schema, repr(before.to_pylist()))
    for row, texts in zip(rows, rows_in(exported(content, "csv", out))[1:], strict=True):
        read = [parse(text) if text else None for parse, text in zip(PARSERS, texts, strict=False)]
        assert read == [None if isinstance(x, float) and math.isnan(x) else x for x in row]


def test_parquets_decimals_and_short_floats_keep_their_digits_and_nan_is_a_gap(out):
    table = pa.table(
        {
            "d": pa.array([Decimal("12345678901234.5678"), 0], pa.decimal128(24, 8)),
            "f": pa.array([19.99, math.nan], pa.float32()),
            "x": [12345678901.5, 1],
        }
    )
    assert exported(uploads.parquet(table), "csv", out).decode().splitlines()[1:] == [
        "12345678901234.56780000,19.99,12345678901.5,0.5",
        "0.00000000,,1.0,1.5",
    ]


def test_the_ids_and_periods_of_pandas_come_back_as_it_shows_them(out):
    months = pd.period_range("2024-01", periods=2, freq="M")
    frame = pd.DataFrame({"month": months, "x": [1, 2]}, pd.RangeIndex(7, 9, name="ticket"))
    assert rows_in(exported(frame.to_parquet(), "csv", out))[:2] == [
        ["ticket", "month", "x", "added"],
        ["7", "2024-01", "1", "0.5"],
    ]


def sheet_of(*rows):
    """Return a workbook with no styles, whose rows have this XML after their opening tag's name."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    cells = "".join(f"<x:row{row}</x:row>" for row in rows)
    sheet = f'<x:worksheet xmlns:x="{main}"><x:sheetData>{cells}</x:sheetData></x:worksheet>'
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(uploads.xlsx(S=[]))) as old, zipfile.ZipFile(file, "w") as new:
        for part in set(old.namelist()) - {"xl/styles.xml"}:
            new.writestr(part, sheet if part.endswith("sheet1.xml") else old.read(part))
    return file.getvalue()


def test_a_sheet_with_prefixes_runs_and_few_references_comes_back(out):
    runs = "<x:r><x:t>na</x:t></x:r><x:r><x:t>me</x:t></x:r><x:rPh><x:t>ネーム</x:t></x:rPh>"
    content = sheet_of(
        f'><x:c t="inlineStr"><x:is>{runs}</x:is></x:c>',
        "><x:c><x:v>1</x:v></x:c>",
        '><x:c r="A4"><x:v>2</x:v></x:c>',
    )
    rows = list(first_sheet(exported(content, "xlsx", out)).values)
    assert rows == [("name", "added"), (1, 0.5), (None, None), (2, 1.5)]


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_a_sheet_whose_rows_are_out_of_order_is_refused_and_not_mislabelled(kind, out):
    content = sheet_of(*(f' r="{n}"><x:c r="A{n}"><x:v>{n}.5</x:v></x:c>' for n in (1, 3, 2)))
    with pytest.raises(InvalidRequestError, match="save it again"):
        exported(content, kind, out)
