"""A version of a saved model as it is stored, and the versions that this child has used lately."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import cachetools
import msgspec
import numpy as np

from app.core.cluster.predictor import Predictor
from app.core.drift.histograms import Baseline
from app.core.errors import quote
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.features import Features
from app.core.preprocessing.grouping import Grouping
from app.core.preprocessing.preprocessor import Preprocessor
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.types import Ints, State
from app.errors import InvalidRequestError, NotFoundError
from app.formats.table import Table
from app.limits import MB
from app.service.context import Context
from app.service.endpoints import ModelUse
from app.service.models import catalog
from app.service.models.reading import Reading
from app.service.schemas.saving import ModelReference
from app.storage.model_header import Header
from app.storage.models import History, ModelStore, Version

Predicting = Predictor | NeighborMap | Projection
# The header names the kind as "placer".
_KINDS: Mapping[str, type[Predicting]] = {
    "classifier": Predictor,
    "map": NeighborMap,
    "projection": Projection,
}

_MOST_BYTES = 200 * MB
_MOST_MODELS = 100


@dataclass(frozen=True)
class SavedModel:
    version: Version
    header: Header
    reading: Reading
    preprocessor: Preprocessor
    fit: Predicting
    cluster_ids: Ints
    """The number that callers know each cluster by. Empty for a reduction."""
    baseline: Baseline | None
    """A model saved before format 3 has none."""
    n_bytes: int
    grouping: Grouping | None
    cluster_names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, version: Version, header: Header, arrays: State) -> "SavedModel":
        state, n_bytes = header.layout | arrays, sum(array.nbytes for array in arrays.values())
        preprocessor, fit = from_stored(state)
        baseline = Baseline.from_state(state, preprocessor.encoder)
        reading = Reading(*msgspec.structs.astuple(header.reading))
        ids = arrays["cluster_ids"]
        grouping = Grouping.from_state(header.grouping) if header.grouping else None
        return cls(version, header, reading, preprocessor, fit, ids, baseline, n_bytes, grouping)

    @property
    def reference(self) -> ModelReference:
        return ModelReference(name=self.version.name, version=self.version.number)

    @property
    def id_column(self) -> str | None:
        return cast(str | None, self.header.parameters.get("id_column"))

    @property
    def columns(self) -> list[str]:
        """Those that new rows must have."""
        return self.grouping.columns if self.grouping else self.preprocessor.columns

    @property
    def sources(self) -> Sequence[ColumnEncoder]:
        return sources_of(self.preprocessor, self.grouping)

    def read(self, table: Table) -> Table:
        """Return new rows as the fit would have read them. Groups were read as a log."""
        return table if table.log else self.reading.apply(table, self.sources)

    def features(self, table: Table) -> Features:
        """Take new rows that have been `read`."""
        return Features.of(table, self.preprocessor, are_new=True)

    def absent_from(self, table: Table) -> list[str]:
        present = set(table.names)
        needed = self.preprocessor.columns if table.log else self.columns
        return [name for name in needed if name not in present]


def sources_of(preprocessor: Preprocessor, grouping: Grouping | None) -> Sequence[ColumnEncoder]:
    """Return the encoders of the columns that a caller sends."""
    own = preprocessor.encoder.sources
    if grouping is None:
        return own
    return [*grouping.encoder.sources, *(s for s in own if s.name in grouping.attributes)]


def from_stored(state: State) -> tuple[Preprocessor, Predicting]:
    return Preprocessor.from_state(state), _KINDS[state["placer"]].from_state(state)


def to_stored(
    preprocessor: Preprocessor, fit: Predicting, baseline: Baseline | None = None
) -> tuple[State, State]:
    """Return what goes in the header as `layout`, and the arrays."""
    [kind] = (name for name, kind in _KINDS.items() if isinstance(fit, kind))
    state = preprocessor.state() | fit.state() | {"placer": kind}
    return layout_and_arrays(state | (baseline.state() if baseline else {}))


def layout_and_arrays(state: State) -> tuple[State, State]:
    arrays = {key: part for key, part in state.items() if isinstance(part, np.ndarray)}
    return {key: part for key, part in state.items() if key not in arrays}, arrays


def _weight(model: SavedModel) -> int:
    """The latest model stays however large it is, and the small ones are not too many."""
    return min(max(model.n_bytes, _MOST_BYTES // _MOST_MODELS), _MOST_BYTES)


@cachetools.cached(
    cachetools.LRUCache(_MOST_BYTES, _weight),
    key=lambda models, version: (models.workspace, version, models.tag(version)),
)
def load(models: ModelStore, version: Version) -> SavedModel:
    return SavedModel.of(version, *models.load(version))


def find(use: ModelUse, context: Context) -> SavedModel:
    """The versions are listed every time, so that another host's save or rollback shows at once."""
    models, job = context.models, context.job
    own = None
    if job is not None:
        assert isinstance(use.version, int)
        version = Version(use.name, use.version)
        try:
            own = SavedModel.of(version, *models.load(version, job.model))
        except FileNotFoundError:
            raise NotFoundError("The job has just been deleted. Submit it again.") from None

    def named(history: History) -> SavedModel:
        model = own or load(models, history.find(use.version))
        return replace(model, cluster_names=catalog.names_of(models, history, model.header))

    model = models.read(use.name, named)
    route = "predict" if isinstance(model.fit, Predictor) else "transform"
    if use.route not in (route, "drift", "edit" if route == "predict" else None):
        cause = f"Model {quote(use.name)} is a fit of {model.header.method}."
        raise InvalidRequestError(f"{cause} Use `/{route}`.")
    return model
