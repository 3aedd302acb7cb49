"""The fast decoder accepts and refuses exactly what the Pydantic models do."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import CoveyError
from app.formats.json import bulk
from app.formats.json.document import parse
from app.service.requests import validate
from app.settings import Settings

LIMITS = Settings().limits()

spaces = st.sampled_from(["", "", "", " ", "\n\t", "\r  "])
integers = (st.integers(-3, 3) | st.integers(-(2**65), 2**65)).map(str)
numbers = st.one_of(
    integers,
    st.floats(allow_nan=False, allow_infinity=False).map(repr),
    st.from_regex(r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE][-+]?[0-9]{1,3})?", fullmatch=True),
)
damage = st.sampled_from(
    [
        *'[]{},:"\\ .eE+-01\f\0é',
        *("", "null", "true", "NaN", "-Infinity", "1e999", "[]", "]]", '"data":', "9" * 400),
    ]
)


@st.composite
def arrays(draw, items, length):
    spaced = (draw(spaces) + draw(items) + draw(spaces) for _ in range(length))
    return f"[{','.join(spaced)}]"


@st.composite
def bodies(draw, numbers=numbers, most_damage=2):
    height, width = draw(st.integers(1, 5)), draw(st.integers(1, 3))
    values = {
        "data": draw(arrays(arrays(numbers, width), height)),
        "labels": draw(arrays(integers, height)),
        "labels_true": draw(arrays(integers, height)),
        "scale": '"none"',
    }
    again = draw(st.lists(st.sampled_from(list(values)), max_size=1))
    names = draw(st.permutations([*values, *again]))
    text = "{" + ",".join(f'"{n}"{draw(spaces)}:{draw(spaces)}{values[n]}' for n in names) + "}"
    for _ in range(draw(st.integers(0, most_damage))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(damage) + text[start + draw(st.integers(0, 2)) :]
    return text.encode()


def meaning(body):
    try:
        request = validate("evaluate", parse(body, LIMITS))
    except CoveyError as error:
        return error.problem()
    return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(request).items()}


@pytest.fixture(scope="module")
def spool(tmp_path_factory):
    return tmp_path_factory.mktemp("bodies") / "body.json"


@settings(max_examples=settings().max_examples * 15)
@given(bodies(), st.sampled_from([1, 7, 40, 10_000]))
def test_a_body_in_a_file_means_what_it_does_in_memory(spool, body, chunk):
    spool.write_bytes(body)
    with pytest.MonkeyPatch.context() as patch:
        # So that a chunk may end anywhere in a body this short.
        patch.setattr(bulk, "_CHUNK", chunk)
        assert meaning(spool) == meaning(body)


@given(bodies(st.floats(allow_nan=False, allow_infinity=False).map(repr), most_damage=0))
def test_a_sound_body_in_a_file_means_what_pythons_json_says(spool, body):
    spool.write_bytes(body)
    assert meaning(spool).items() >= json.loads(body).items()
