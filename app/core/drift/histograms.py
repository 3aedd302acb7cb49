"""Each feature's rows counted in bins, which is all that a model keeps of its distribution."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from app.core.points import draw
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.text.encoders import Unfitted
from app.core.text.vocabulary import Vocabulary
from app.core.types import Floats, Ints, State

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 1_000, 2_000_000
_MOST_QUANTILES, _FEWEST_QUANTILES, _QUANTILES_IN_ALL = 40, 5, 100_000
# Of the step to the next value: a number that has been through float32 is still the same number.
_TOLERANCE = 0.01
_ROUNDING, _FLOAT32_ROUNDING = 1e-14, 1e-6
_PREFIX = "baseline_"


@dataclass(frozen=True)
class Histograms:
    """Those of two sets of rows add up."""

    n_rows: int
    counts: Ints
    """A row of bins for each feature that is no indicator."""
    sums: Floats
    """Of each feature. An indicator's is the count of its category."""
    gaps: Ints

    @classmethod
    def of(cls, observed: Floats, edges: Floats, encoder: Encoder) -> "Histograms":
        counts = np.zeros((len(edges), edges.shape[1] + 1), np.int64)
        gaps = np.isnan(observed).sum(axis=0)
        for row, feature in enumerate(np.flatnonzero(~encoder.indicators).tolist()):
            # NaN sorts last.
            values = np.sort(observed[:, feature])[: len(observed) - gaps[feature]]
            counts[row, :-1] = np.searchsorted(values, edges[row])
            counts[row, -1] = len(values)
        return cls(len(observed), np.diff(counts, prepend=0), np.nansum(observed, axis=0), gaps)

    def __add__(self, other: "Histograms") -> "Histograms":
        return Histograms(*(part + getattr(other, name) for name, part in vars(self).items()))


@dataclass(frozen=True)
class Baseline:
    """A sample of the rows of a fit."""

    encoder: Encoder
    """The fit's own, but with a `Vocabulary` for each text."""
    edges: Floats
    """A row for each feature that is no indicator."""
    histograms: Histograms

    @classmethod
    def of(cls, table: Columns, fitted: Encoder) -> "Baseline":
        """The table's dropped rows count too, since new rows will have their like."""
        size = min(max(_MOST_CELLS // len(fitted.names), _FEWEST_ROWS), _MOST_ROWS)
        if table.n_rows > size:
            table = table.take(draw(table.n_rows, size, np.random.default_rng(0)))
        own = {
            s.name: Vocabulary.of(replace(s, text=Unfitted()).cleaned(table.as_text(s.name)))
            for s in fitted.texts
        }
        encoder = fitted.with_texts(lambda source: own[source.name])
        observed = encoder.transform(table)
        edges = _edges(observed[:, ~encoder.indicators])
        histograms = Histograms.of(observed, edges, encoder)
        return cls(fitted.with_texts(lambda s: own[s.name].for_other_texts()), edges, histograms)

    @classmethod
    def from_state(cls, state: State, fitted: Encoder) -> "Baseline | None":
        if f"{_PREFIX}edges" not in state:
            return None
        stored = json.loads(state[f"{_PREFIX}words"].tobytes())
        vocabularies = {name: Vocabulary(words, len(words)) for name, words in stored.items()}
        histograms = Histograms(*(state[_PREFIX + part.name] for part in fields(Histograms)))
        encoder = fitted.with_texts(lambda source: vocabularies[source.name])
        return cls(encoder, state[f"{_PREFIX}edges"], histograms)

    def state(self) -> State:
        words = {s.name: s.text.words for s in self.encoder.texts if isinstance(s.text, Vocabulary)}
        as_array = np.frombuffer(json.dumps(words).encode(), np.uint8)
        parts = {"edges": self.edges, "words": as_array, **vars(self.histograms)}
        return {_PREFIX + name: part for name, part in parts.items()}

    def quantiles(self, name: str) -> Floats | None:
        """Return those of a column of numbers or dates, evenly spaced."""
        row = self._rows_of_edges.get(name)
        return None if row is None else (self.edges[row, ::2] + self.edges[row, 1::2]) / 2

    @functools.cached_property
    def _rows_of_edges(self) -> Mapping[str, int]:
        owners = (each for each in self.encoder.owners if each.layout != "indicators")
        return {
            s.name: row for row, s in enumerate(owners) if s.layout == "scalar" and not s.values
        }

    def count(self, table: Columns) -> Histograms:
        """Count new rows in the same bins."""
        return Histograms.of(self.encoder.transform(table), self.edges, self.encoder)


def _edges(numbers: Floats) -> Floats:
    """Put an edge just below and just above each quantile, so that a tie has a bin of its own."""
    n_rows, n_features = numbers.shape
    count = max(_QUANTILES_IN_ALL // max(n_features, 1), _FEWEST_QUANTILES)
    shares = np.linspace(0, 1, min(count, _MOST_QUANTILES, n_rows))
    edges = np.zeros((n_features, 2 * len(shares)))
    for own, column in zip(edges, numbers.T, strict=True):
        if len(values := np.sort(column[~np.isnan(column)])):
            quantiles = values[np.rint(shares * (len(values) - 1)).astype(np.int64)]
            tolerances = _tolerances(values, quantiles)
            own[:] = np.append(quantiles - tolerances, np.nextafter(quantiles + tolerances, np.inf))
    return np.sort(edges, axis=1)


def _tolerances(values: Floats, quantiles: Floats) -> Floats:
    """Return a small part of the step from each quantile to the nearest other of sorted values."""
    rounding, padded = _ROUNDING * np.abs(quantiles), np.concatenate([[-np.inf], values, [np.inf]])
    below = padded[np.searchsorted(padded, quantiles - rounding) - 1]
    above = padded[np.searchsorted(padded, quantiles + rounding, "right")]
    steps = np.minimum(quantiles - below, above - quantiles)
    return np.where(np.isinf(steps), _FLOAT32_ROUNDING * np.abs(quantiles), _TOLERANCE * steps)
