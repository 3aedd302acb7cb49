"""Preparing a source's blocks as its sample was, and the account of what that did to them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.preprocessing.fitting import constant_columns
from app.core.preprocessing.preprocessor import Preprocessor
from app.core.preprocessing.substitutions import Substitutions
from app.core.reduction.pca import Pca
from app.core.streaming import methods, preparation
from app.core.streaming.sums import Additive, Pass
from app.core.types import Ints
from app.formats.table import Table
from app.service.inputs.data import Data
from app.service.inputs.options import sample_weight
from app.service.schemas.base import DataRequest
from app.service.streaming.passes import Passes, Scan
from app.service.streaming.work import Block
from app.service.summaries.summary import RowSummary

Total = TypeVar("Total")


@dataclass(frozen=True)
class BlockPreparer:
    preprocessor: Preprocessor
    weight_column: str | None

    def features(self, table: Table) -> Features:
        return Features.of(table, self.preprocessor, sample_weight(self.weight_column, table))

    def scan(self, *more: str, width: int = 0) -> Scan:
        encoder = self.preprocessor.encoder
        columns = *self.preprocessor.columns, *filter(None, [self.weight_column]), *more
        return Scan(columns, max(len(encoder.names), width), bool(encoder.of_text.any()))

    def over(self, passes: Passes, width: int = 0) -> Pass[Features]:
        def run(step: Callable[[Features], Total], stage: str) -> Total:
            return passes.total(self.scan(width=width), partial(_on_features, self, step), stage)

        return run

    def over_points(self, passes: Passes, sample: Points, width: int = 0) -> Pass[Points]:
        frame = sample.with_values(sample.values[:0])

        def run(step: Callable[[Points], Total], stage: str) -> Total:
            return self.over(passes, width)(partial(_on_points, frame, step), stage)

        return run


def _on_features(
    preparer: BlockPreparer, step: Callable[[Features], Total], block: Block
) -> Total | None:
    features = preparer.features(block.table)
    return step(features) if len(features.values) else None


def _on_points(frame: Points, step: Callable[[Points], Total], features: Features) -> Total:
    return step(features.points_like(frame))


def refit(data: Data, request: DataRequest, passes: Passes) -> tuple[Data, BlockPreparer]:
    """Return a sample's data under the preprocessor of all the rows."""
    weights = request.sample_weight
    assert isinstance(weights, str | None)
    fitted, constant = preparation.refitted(
        data.features,
        data.decisions.scaling,
        lambda each: BlockPreparer(each, weights).over(passes),
    )
    notices = [each for each in data.notices if each.code != "constant_column"]
    notices += [] if constant is None else constant_columns(fitted.encoder, constant)
    preparer = BlockPreparer(fitted, weights)
    features = preparer.features(data.table)
    if data.decisions.pca is not None:
        points = features.points()
        alike = methods.same_scatter(points, preparer.over_points(passes, points))
        features = features.with_pca(Pca(data.decisions.pca), alike)
    refitted = replace(data, features=features, points=features.points(), notices=notices)
    return refitted, BlockPreparer(features.preprocessor, weights)


@dataclass(frozen=True)
class RowCounts(Additive):
    substitutions: Substitutions
    gaps: Counter[str]

    @classmethod
    def of(cls, features: Features) -> "RowCounts":
        table, is_clean = features.table, features.kept is None and features.gaps is None
        # A gap in text or among categories may be a value of its own.
        names = [n for n in features.preprocessor.columns if n in table.texts or not is_clean]
        gaps = Counter({name: int(table.gaps(name).sum()) for name in names})
        return cls(features.substitutions, +gaps)


@dataclass(frozen=True)
class Streamed:
    """A sample that is prepared as all the rows will be, and the passes over those."""

    data: Data
    preparer: BlockPreparer
    numbers: Ints
    """Of the sample's rows in the source."""
    passes: Passes

    def summary(self, counts: RowCounts) -> RowSummary:
        n_rows, gaps = self.passes.source.n_rows, counts.gaps.__getitem__
        return RowSummary(self.data, n_rows, counts.substitutions, gaps, self.numbers)
