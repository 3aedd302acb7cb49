"""A pointer is a URI fragment that leads to its place in the request."""

import pytest

from app.errors import InvalidRequestError, pointer
from app.service.streaming.work import as_rows_of_the_source
from tests.support.harness import pointers


# The first eight are the examples of RFC 6901, section 6.
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("a/b", "#/a~1b"),
        ("c%d", "#/c%25d"),
        ("e^f", "#/e%5Ef"),
        ("g|h", "#/g%7Ch"),
        ("i\\j", "#/i%5Cj"),
        ('k"l', "#/k%22l"),
        (" ", "#/%20"),
        ("m~n", "#/m~0n"),
        ("größe#(cm)", "#/gr%C3%B6%C3%9Fe%23(cm)"),
        ("q" * 200, f"#/{'q' * 200}"),
        ("q" * 2_000, "#"),
    ],
    ids=lambda text: text[:12],
)
def test_a_name_is_escaped_whole(name, wanted):
    assert pointer([name]) == wanted


def test_a_refusal_points_to_a_column_with_a_space(covey):
    rows = [{"net income": 1}, {"net income": None}, {"net income": 3}]
    assert pointers(covey.refusal("/cluster", data=rows, n_clusters=2)) == ["#/data/1/net%20income"]


def test_a_refusal_on_a_source_is_escaped_only_once():
    with pytest.raises(InvalidRequestError) as refused, as_rows_of_the_source(int):
        raise InvalidRequestError("No such column.", at=["types", "km/h max"])
    assert [fault.pointer for fault in refused.value.faults] == ["#/types/km~1h%20max"]
