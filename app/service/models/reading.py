"""How the columns of a fit were read, so that new rows are read in the same way or refused."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.core.errors import Message, counted, quote
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.number import Number
from app.core.types import Floats
from app.errors import InvalidRequestError
from app.formats.files import typed_cells
from app.formats.table import FRACTION, PERCENT, SECONDS, Table
from app.storage.model_header import StoredReading, are_whole_numbers

_FACTORS = {(FRACTION, PERCENT): 100.0, (PERCENT, FRACTION): 0.01}
# Below this chance, new values that all lie within 1 are not the fit's kind of number.
_UNLIKELY = 0.01


class Reading(StoredReading, frozen=True):
    @classmethod
    def of(cls, table: Table, sources: Sequence[ColumnEncoder]) -> "Reading":
        numbers = table.number_positions.keys() - table.spellings.keys()
        codes = [s.name for s in sources if s.values and s.name in numbers]
        units = {s.name: table.units[s.name] for s in sources if s.name in table.units}
        ticks = [s.name for s in sources if _may_hold_ticks(table, s.name)]
        options = None if table.read_with is None else dict(table.read_with)
        return cls(units, options, table.decimal, codes, len(table.names), ticks)

    @property
    def na_values(self) -> list[str]:
        return list((self.options or {}).get("na_values", ()))

    def apply(self, table: Table, sources: Sequence[ColumnEncoder]) -> Table:
        """Return new rows with the fit's gaps, numbers and units. They have all the `sources`."""
        self._require_no_ticks_beside_seconds(table)
        if self.na_values:
            table = typed_cells.without(self.na_values, table, [each.name for each in sources])
        if self.options is not None and table.texts:
            amounts = (each.name for each in sources if isinstance(each, Number))
            written = [name for name in amounts if name in table.texts]
            table = typed_cells.as_numbers(table, written, self.decimal)
        factors = {
            name: self._factor(table, name)
            for name in (each.name for each in sources if self.units and table.units)
            if name in self.units
            and name in table.number_positions
            and table.units.get(name, self.units[name]) != self.units[name]
        }
        if not factors:
            return table
        # Rounding makes 0.07 of 7%, as its own text would give.
        numbers = table.numbers.copy()
        for name, factor in factors.items():
            column = numbers[:, table.number_positions[name]]
            column[:] = np.round(column * factor, 12)
        units = {**table.units, **{name: self.units[name] for name in factors}}
        return replace(table, numbers=numbers, units=units)

    def _require_no_ticks_beside_seconds(self, table: Table) -> None:
        """Nothing kept the length of a tick, so neither can be converted to the other."""
        for name in self.ticks:
            if table.units.get(name) == SECONDS:
                raise InvalidRequestError(
                    Message(
                        f"Column {quote(name)} is in seconds, but the model may have been fitted "
                        "on ticks, such as nanoseconds, which is how Covey read a duration before "
                        "0.3. Upload or register the fit's file again and refit, or send the "
                        "column as plain numbers in the fit's unit.",
                        column=name,
                    ),
                    at=table.path(),
                )
        for name, unit in self.units.items():
            if unit == SECONDS and _may_hold_ticks(table, name):
                raise InvalidRequestError(
                    Message(
                        f"The model was fitted on seconds, but column {quote(name)} is text that "
                        "may hold ticks, which is how Covey stored a duration before 0.3. Upload "
                        "or register the file again, with the column as a duration or as numbers.",
                        column=name,
                    ),
                    at=table.path(),
                )

    def _factor(self, table: Table, name: str) -> float:
        fitted, given = self.units[name], table.units[name]
        if (given, fitted) not in _FACTORS:
            raise InvalidRequestError(
                Message(
                    f"Column {quote(name)} is in {_named(given)}, but the model was fitted on "
                    f"{_named(fitted)}. Convert the numbers, or fit again.",
                    column=name,
                ),
                at=table.path(),
            )
        return _FACTORS[given, fitted]

    def require_one_scale(self, table: Table, name: str, fitted: Floats) -> None:
        """Refuse shares of 1 for a model of percentages, or the reverse, where one side is bare.

        `fitted` has evenly spaced quantiles of the fit's column.
        """
        units = {self.units.get(name), table.units.get(name)}
        if units not in ({PERCENT, None}, {FRACTION, None}) or name not in table.number_positions:
            return
        sizes = np.abs(table.numbers[:, table.number_positions[name]])
        sizes, share_within_one = sizes[sizes > 0], np.mean(np.abs(fitted) <= 1)
        if not len(sizes):
            return
        if share_within_one == 1 and np.median(sizes) > 1:
            wanted = "shares of 1, so write 45% as 0.45"
        elif sizes.max() <= 1 and share_within_one ** len(sizes) < _UNLIKELY:
            wanted = "percentages, so write 0.45 as 45, or add a % sign to what is under 1%"
        else:
            return
        raise InvalidRequestError(
            Message(
                f"Column {quote(name)} seems to be on another scale than in the fit. The model was "
                f"fitted on {wanted}.",
                column=name,
            ),
            at=table.path(),
        )

    def require_width(self, table: Table) -> None:
        """With no names to match by, one column too many may have shifted all the others."""
        is_unnamed = all(name == f"x{position}" for position, name in enumerate(table.names))
        if is_unnamed and self.n_columns and len(table.names) > self.n_columns:
            raise InvalidRequestError(
                f"The rows have {counted(len(table.names), 'column')} with no names, but those of "
                f"the fit had {self.n_columns:,}, so Covey cannot tell which to use. Send the "
                "same columns, in the same order.",
                at=table.path(),
            )


def _may_hold_ticks(table: Table, name: str) -> bool:
    is_bare_text = table.layout == "dataset" and name in table.texts and name not in table.units
    return is_bare_text and are_whole_numbers(table.texts[name])


def _named(unit: str) -> str:
    return quote(PERCENT if unit == FRACTION else unit)
