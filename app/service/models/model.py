"""A saved fit, and its stored form: a header of JSON and named arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.arrays import Floats, Ints
from app.core.cluster.gaussians import Gaussians
from app.core.points import Points
from app.core.preprocessing.scaling import Scaling
from app.core.reduction.pca import Projection
from app.errors import InvalidRequestError, Notice
from app.formats.table import Table
from app.service.encoding import Encoding, Source
from app.service.gaps import LARGEST_VALUE
from app.service.models.placers import Classifier, Map
from app.service.models.recipe import Recipe

Arrays = Mapping[str, NDArray[Any]]
Placer = Classifier | Map | Projection


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    placer: Placer
    cluster_ids: Ints
    """The number that callers know each cluster by. Empty for a reduction."""

    def read(self, table: Table) -> tuple[Floats, list[Notice]]:
        """Return a table's rows as the placer takes them."""
        values, notices = self.recipe.apply(table)
        with np.errstate(all="ignore"):
            placed = values
            if not isinstance(self.placer, Projection):
                placed = np.ascontiguousarray(self.placer.anchors.transform(values))
        usable = (np.abs(placed) <= LARGEST_VALUE).all(axis=1)
        if not usable.all():
            row = int(np.argmin(usable))
            fault = "is too far from the fitted rows to measure"
            if not isinstance(self.placer, Projection) and self.placer.anchors.metric == "cosine":
                fault = "is all zeros, so it has no direction and no cosine"
            raise InvalidRequestError(f"Row {row} {fault}. Remove it.", at=table.path(row))
        return placed, notices


def to_stored(model: Model) -> tuple[dict[str, Any], Arrays]:
    recipe, placer = model.recipe, model.placer
    layout: dict[str, Any] = {"sources": [vars(source) for source in recipe.encoding.sources]}
    arrays = {"typical": recipe.typical, "cluster_ids": model.cluster_ids, **vars(recipe.scaling)}
    if recipe.projection:
        arrays |= _prefixed("pca_", recipe.projection)
    if isinstance(placer, Projection):
        return layout | {"placer": "projection"}, arrays | _prefixed("placer_", placer)
    anchors = placer.anchors
    layout |= {"metric": anchors.metric, "unit": anchors.unit}
    arrays |= {"anchors": anchors.values, "origin": anchors.origin}
    if isinstance(placer, Map):
        return layout | {"placer": "map"}, arrays | {"coordinates": placer.coordinates}
    arrays |= {
        "clusters": placer.clusters,
        "exceptions": placer.exceptions,
        "exception_clusters": placer.exception_clusters,
    }
    if placer.gaussians:
        arrays |= _prefixed("gaussian_", placer.gaussians)
    layout |= {"placer": "classifier", "reach": placer.reach, "horizon": placer.horizon}
    return layout, arrays


def from_stored(layout: Mapping[str, Any], arrays: Arrays) -> Model:
    recipe = Recipe(
        Encoding([Source(**source) for source in layout["sources"]]),
        arrays["typical"],
        Scaling(arrays["shift"], arrays["spread"]),
        _projection("pca_", arrays) if "pca_mean" in arrays else None,
    )
    return Model(recipe, _placer(layout, arrays), arrays["cluster_ids"])


def _placer(layout: Mapping[str, Any], arrays: Arrays) -> Placer:
    if layout["placer"] == "projection":
        return _projection("placer_", arrays)
    anchors = Points(arrays["anchors"], layout["metric"], arrays["origin"], layout["unit"])
    if layout["placer"] == "map":
        return Map(anchors, arrays["coordinates"])
    gaussians = None
    if "gaussian_means" in arrays:
        gaussians = Gaussians(*(arrays[f"gaussian_{part.name}"] for part in fields(Gaussians)))
    return Classifier(
        anchors,
        arrays["clusters"],
        layout["reach"],
        layout["horizon"],
        gaussians,
        arrays["exceptions"],
        arrays["exception_clusters"],
    )


def _prefixed(prefix: str, part: Projection | Gaussians) -> dict[str, Floats]:
    return {prefix + name: array for name, array in vars(part).items()}


def _projection(prefix: str, arrays: Arrays) -> Projection:
    mean, forward, backward = (arrays[prefix + name] for name in ("mean", "forward", "backward"))
    return Projection(mean, forward, backward, bool(arrays[prefix + "of_directions"]))
