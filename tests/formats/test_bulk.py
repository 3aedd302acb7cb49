"""A large body takes the fast decoder, and must mean exactly what the same small body does."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.json.document import parse
from app.formats.payload import LARGE_PAYLOAD
from app.service.requests import validate
from app.settings import Settings

ROWS = "[[1,2],[3.5,-4e-1],[5,6]]"
BODIES = [
    f'{{"data":{ROWS},"labels":[0,0,1]}}',
    '{"labels" : [ 7 , -1 , 7 ] ,\n"data"\t:\r[ [ 1 , 2 ] ,\n[3,4] , [5,6]\n]\n}',
    f'\ufeff{{"data":{ROWS},"labels":[0,0,1],"labels_true":[5,900000,5],"include":["contingency"]}}',
    f'{{"data":[[0],[0],[9]],"data":{ROWS},"labels":[0,0,1]}}',
    f'{{"data":{ROWS},"data":null,"labels":[0,0,1]}}',
    f'{{"x\\"data":{ROWS},"labels":[0,0,1]}}',
    f'{{"index":[{{"data":{ROWS}}}],"labels":[0,0,1]}}',
    f'{{"data":{ROWS},"labels":"x0"}}',
    f'{{"data":{ROWS},"labels":[0,"0",null],"columns":["a","b"],"index":[1,2,3]}}',
    f'[{{"data":{ROWS}}}]',
    '{"data":[{"a":1},{"a":2}],"labels":[0,1]}',
    '{"data":[[1,"a"],[2,"]"]],"columns":["x","y"],"labels":"y"}',
    '{"labels":[9223372036854775807,-9223372036854775808],"labels_true":[1,18446744073709551616]}',
    *(
        f'{{"data":{rows},"labels":[0,1]}}'
        for rows in (
            *("[]", "[[]]", "[[],[]]", "[1,2]", "[[1],[2,3]]", "[[1],[[2]]]", "[[1],[2],]"),
            *("[[1,2],[3]]", "[[1,[2,3]],[4,5,6]]", "[[1,],[2,3]]", "[[ ],[1]]", "[[1,2],{}]"),
            *("[[1] [2]]", "[[1],[2]]]", "[[1],[2]", "[,[1],[2]]", "[[1],[02]]", "[[1],[1e999]]"),
            *(
                "[[1],[NaN]]",
                "[[1],[true]]",
                "[[1],[null]]",
                f"[[1],[{'9' * 400}]]",
                "[[1],[1e200]]",
            ),
        )
    ),
]


def assert_same_answer(covey, text):
    small = covey.http.post("/evaluate", content=text)
    large = covey.http.post("/evaluate", content=text + " " * LARGE_PAYLOAD)
    assert small.status_code == large.status_code != 500
    if small.status_code != 400:
        assert small.json() == large.json()


@pytest.mark.parametrize("text", BODIES, ids=range(len(BODIES)))
def test_size_does_not_change_the_answer(covey, text):
    assert_same_answer(covey, text)


@settings(max_examples=settings().max_examples * 5)
@given(st.data())
def test_size_does_not_change_the_answer_to_a_damaged_body(covey, data):
    text = data.draw(st.sampled_from(BODIES[:3]))
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.text('[],"{}: 01.e-', max_size=2))
    assert_same_answer(covey, text[:start] + patch + text[start + data.draw(st.integers(0, 2)) :])


@pytest.mark.parametrize("shape", [(60_000, 1), (3_000, 40), (3, 40_000)])
@pytest.mark.parametrize("indent", [None, 1])
def test_every_digit_survives_the_chunks(tmp_path, shape, indent):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal(shape) * 10.0 ** rng.integers(-300, 300, shape)
    body = tmp_path / "body.json"
    body.write_text(json.dumps({"data": rows.tolist(), "whiten": True}, indent=indent))
    request = validate("reduce", parse(body, Settings().limits()))
    assert isinstance(request.data, np.ndarray)
    assert np.array_equal(request.data, rows)
    assert request.whiten


def test_labels_that_only_fit_in_memory_as_an_array_are_read(tmp_path):
    body = tmp_path / "body.json"
    body.write_text('{"labels_true":[0],"labels":[' + ",".join("01" * 500_000) + "]}")
    request = validate("evaluate", parse(body, Settings(memory_limit_mb=70).limits()))
    assert isinstance(request.labels, np.ndarray)
    assert request.labels.sum() == 500_000
