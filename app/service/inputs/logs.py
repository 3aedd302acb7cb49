"""`group_by`: a request's log as a table of its groups."""

import re
from dataclasses import replace

import numpy as np

from app.core.errors import Message, Notice, ParameterError, counted, quote
from app.core.preprocessing.columns import cells_at
from app.core.preprocessing.grouping import Grouping, Groups
from app.core.preprocessing.options import Derived
from app.errors import TooLargeError
from app.formats.table import Log, Name, Table
from app.formats.writing.frames import unused
from app.limits import Limits

# The cells, and their counts while they are added up.
_BYTES_PER_CELL = 32
_INTEGER = re.compile("0|-?[1-9][0-9]{0,14}")


def grouped(log: Table, grouping: Grouping, limits: Limits) -> Table:
    by, groups = grouping.by, Groups.of(log, grouping.by)
    n_groups, names = len(groups.firsts), dict.fromkeys([by, *grouping.attributes])

    def check(width: int) -> None:
        table = f"A table of {counted(n_groups, 'group')} by {counted(width, 'column')}"
        hint, at = "Send fewer rows, or pivot on a column with fewer values.", log.path()
        limits.require_cells(n_groups * width, table, hint, at)
        limits.require_memory(_BYTES_PER_CELL * n_groups * width, table, hint, at)
        if width > limits.columns:
            raise TooLargeError(
                f"{table} is over the limit of {limits.columns:,} columns. {hint}", at=at
            )

    rows = {name: groups.known_rows(log, name) for name in grouping.attributes} | {
        by: groups.firsts
    }
    positions, derived = log.number_positions, dict[str, Derived]()
    numbers = {
        name: log.numbers[rows[name], positions[name]] for name in names if name in positions
    }
    for name, origin, column in grouping.summaries(log, groups, check):
        [name] = unused([name], names) if name in names else [name]
        names[name], numbers[name], derived[name] = None, column, origin
    n_left = int(np.count_nonzero(groups.codes < 0))
    cause = f"Left out, because they have no {quote(by)}: {counted(n_left, 'row')}."
    notices = [Notice("rows_without_group", cause, column=by)] if groups.codes.min() < 0 else []
    table = Table(
        np.column_stack([np.empty((n_groups, 0)), *numbers.values()]),
        list(numbers),
        list(names),
        "dataset",
        texts={name: cells_at(log.texts[name], rows[name]) for name in rows if name in log.texts},
        spellings={n: cells_at(log.spellings[n], rows[n]) for n in rows if n in log.spellings},
        faults={name: fault for name, fault in log.faults.items() if name in grouping.attributes},
        id_column=by,
        filename=log.filename,
        set_aside={*log.set_aside, *(grouping.attributes if grouping.pivot else ())} & {*rows},
        log=Log(log, grouping, derived, notices),
    )
    return replace(table, index=_names_of_groups(table, by))


def require_groupable(log: Table, by: Name) -> str:
    name = log.require(by, "group_by")
    if name in log.vectors:
        cause = f"Column {quote(name)} holds lists, which cannot name groups."
        raise ParameterError(Message(cause, "Name another.", column=name), "group_by")
    if log.is_source:
        cause, advice = (
            "A dataset from a `uri` cannot be grouped.",
            "Upload the log, or group it first.",
        )
        raise ParameterError(Message(cause, advice), "group_by")
    return name


def _names_of_groups(table: Table, by: str) -> list[Name]:
    """Whole numbers stay numbers, whether they came in a file or not."""
    cells = list(map(str, table.as_text(by)))
    if all(_INTEGER.fullmatch(cell) for cell in cells):
        return list(map(int, cells))
    return list(cells)
