"""A column's label may be a number, a tuple or a date. The service knows it by a name of text."""

import itertools
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral
from typing import Any

from covey.kinds import is_of

_ONE_COLUMN = ("id_column", "labels", "labels_true", "known_labels", "sample_weight", "group_by")
_SOME_COLUMNS = ("features", "exclude", "describe")
_BY_COLUMN = ("types", "transforms", "column_weights", "na_values")


def written(label: Any) -> str:
    """Return a label as the service reads it from a file's header."""
    text = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def labels_of(data: Any) -> Collection[Any]:
    """Return the labels of a pandas frame's columns, or the keys of rows that are dicts."""
    if is_of(data, "pandas", "DataFrame"):
        return list(data.columns)
    rows = data if isinstance(data, list) else [data]
    is_keyed = all(isinstance(row, Mapping) for row in rows)
    return list(dict.fromkeys(itertools.chain.from_iterable(rows))) if is_keyed else ()


def depends_on_the_model(data: Any) -> bool:
    """Say whether new rows can be named only by one who knows the model's columns."""
    return is_of(data, "pandas", "Series") or any(each != written(each) for each in labels_of(data))


def names_of(labels: Collection[Any], known: Collection[str]) -> list[str]:
    """Numbers that count the columns give `x0` and so on, as for an array, and a year stays 2024.

    Which of the two they are is settled by the fit, whose names are `known`.
    """
    known, numbers = set(known), list(filter(_is_number, labels))
    if any(str(number) in known for number in numbers):
        prefix = ""
    elif any(f"x{number}" in known for number in numbers):
        prefix = "x"
    else:
        counts = is_of(labels, "pandas", "RangeIndex") or numbers == list(range(len(labels)))
        prefix = "x" if counts else ""
    return [
        f"{prefix}{each}" if _is_number(each) else each if each in known else written(each)
        for each in labels
    ]


def translated(fields: Mapping[str, Any], names: Mapping[Any, str]) -> dict[str, Any]:
    """Return the request's fields with a frame's labels as their `names`."""
    if not names:
        return dict(fields)
    in_order = list(names.values())
    as_text = {str(label): name for label, name in names.items()}
    # A number is a position only in a frame where no position could be taken for a label.
    has_positions = not any(position in names for position in range(len(names)))

    def name_of(label: Any) -> Any:
        if _is_number(label) and label not in names:
            return in_order[label] if has_positions and 0 <= label < len(names) else str(label)
        # A tuple may also be a value for each row, and a list is no label.
        if isinstance(label, Iterable) and not isinstance(label, str | tuple):
            return label
        return label if label is None else names.get(label) or as_text.get(label, label)

    def translate(field: str, value: Any) -> Any:
        if field in _ONE_COLUMN:
            return name_of(value)
        if field == "pivot" and isinstance(value, Mapping):
            return {part: name_of(label) for part, label in value.items()}
        if field in _BY_COLUMN and isinstance(value, Mapping):
            return {name_of(label): each for label, each in value.items()}
        if field in _SOME_COLUMNS and isinstance(value, Iterable) and not isinstance(value, str):
            return list(map(name_of, value))
        return value

    return {field: translate(field, value) for field, value in fields.items()}


def _is_number(label: Any) -> bool:
    return isinstance(label, Integral) and not isinstance(label, bool)
