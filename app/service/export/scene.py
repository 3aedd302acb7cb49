"""The rows and the groups that a picture shows, whichever endpoint they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.arrays import Ints
from app.core.cluster.base import NOISE
from app.core.points import Points
from app.formats.table import Name
from app.service import cluster, evaluate, labelling, reduce, select_k
from app.service.features import Features
from app.service.labelling import Labelling

Plan = cluster.Plan | reduce.Plan | evaluate.Plan | select_k.Plan

_UNLABELLED = -2
_LARGEST_OWN_NUMBER = 2**31


@dataclass(frozen=True)
class Groups:
    """A number for each row of the table, which decides its colour in every picture."""

    numbers: Ints
    names: Mapping[int, str]

    @classmethod
    def of(cls, labels: Labelling, noise_label: Name | None = NOISE) -> "Groups":
        """Whole-number labels are their own numbers, so a cluster keeps its colour."""
        named = [name for name in labels.names if name != noise_label]
        own = all(isinstance(name, int) and 0 <= name < _LARGEST_OWN_NUMBER for name in named)
        numbers = {name: int(name) if own else rank for rank, name in enumerate(named)}
        names = {n: f"Cluster {name}" if own else str(name) for name, n in numbers.items()}
        by_code = np.array([*(numbers.get(name, NOISE) for name in labels.names), _UNLABELLED])
        return cls(by_code[labels.codes], names | {NOISE: "Noise"})

    @staticmethod
    def labelled(numbers: Ints) -> Ints:
        return np.flatnonzero(numbers != _UNLABELLED)


@dataclass(frozen=True)
class Scene:
    plan: Plan
    result: Mapping[str, Any]

    @property
    def data(self) -> tuple[Features, Points]:
        data = data_of(self.plan)
        assert data is not None
        return data

    def groups(self) -> Groups:
        if isinstance(self.plan, evaluate.Plan):
            return Groups.of(self.plan.labels, self.plan.request.noise_label)
        if isinstance(self.plan, reduce.Plan):
            assert self.plan.labels is not None
            return Groups.of(self.plan.labels)
        return Groups.of(labelling.read(self.result["labels"], None, "labels"))

    def title(self, subject: str) -> str:
        method = self.result["parameters"].get("method")
        return f"{subject} ({_METHOD_NAMES.get(method, method)})" if method else subject


def data_of(plan: Plan) -> tuple[Features, Points] | None:
    return plan.data if isinstance(plan, evaluate.Plan) else (plan.chosen, plan.points)


def truth_of(plan: Plan) -> Labelling | None:
    return plan.truth if isinstance(plan, cluster.Plan | evaluate.Plan) else None


def row_names(chosen: Features) -> Sequence[str]:
    return [str(chosen.row_name(row)) for row in range(len(chosen.values))]


_METHOD_NAMES = {
    "kmeans": "k-means",
    "minibatch_kmeans": "mini-batch k-means",
    "affinity_propagation": "affinity propagation",
    "gaussian_mixture": "Gaussian mixture",
    "dbscan": "DBSCAN",
    "hdbscan": "HDBSCAN",
    "umap": "UMAP",
    "pca": "PCA",
    "tsne": "t-SNE",
}
