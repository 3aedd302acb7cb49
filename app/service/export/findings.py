"""A result beside its rows, and what every kind of export draws from the two."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.preprocessing.encoder import Encoder
from app.core.types import Ints
from app.formats.table import Name
from app.service import labelling, profiles
from app.service.data import Data
from app.service.labelling import Labelling
from app.service.models.saving import MOST_PROFILES
from app.service.new_rows import NewRowsPlan
from app.service.plan import Plan
from app.service.schemas.base import ColumnReport, Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.evaluate import Profile
from app.service.schemas.models import PredictResult
from app.service.schemas.select_k import SelectKResult

WORDS_IN_A_NAME = 2

_UNLABELLED = -2
_LARGEST_OWN_NUMBER = 2**31


@dataclass(frozen=True)
class Groups:
    """A number for each row of the table, which decides its colour in every picture."""

    numbers: Ints
    names: Mapping[int, str]
    number_of: Mapping[Name, int]
    """By the label."""

    @classmethod
    def of(cls, labels: Labelling, noise_label: Name | None = NOISE) -> "Groups":
        """Whole-number labels are their own numbers, so a cluster keeps its colour."""
        named = [name for name in labels.names if name != noise_label]
        own = all(isinstance(name, int) and 0 <= name < _LARGEST_OWN_NUMBER for name in named)
        numbers = {name: int(name) if own else rank for rank, name in enumerate(named)}
        names = {n: f"Cluster {name}" if own else str(name) for name, n in numbers.items()}
        by_code = np.array([*(numbers.get(name, NOISE) for name in labels.names), _UNLABELLED])
        return cls(by_code[labels.codes], names | {NOISE: "Noise"}, numbers)

    @staticmethod
    def labelled(numbers: Ints) -> Ints:
        return np.flatnonzero(numbers != _UNLABELLED)


@dataclass(frozen=True)
class Findings:
    plan: Plan
    result: Result
    all_sizes: Mapping[int, int] | None = None
    """Of the clusters, if the plan's rows and the result's values for them are a sample."""

    @property
    def data(self) -> Data:
        assert self.plan.data is not None
        return self.plan.data

    @property
    def cluster_names(self) -> dict[int, str]:
        """Those that a person has given."""
        names = getattr(self.result, "cluster_names", None) or {}
        return {int(number): name for number, name in names.items()}

    @functools.cached_property
    def _groups(self) -> Groups | None:
        if isinstance(self.result, ClusterResult | SelectKResult | PredictResult):
            assert self.result.labels is not None
            return Groups.of(labelling.read(self.result.labels, None, "labels"))
        noise_label = getattr(self.plan.request, "noise_label", NOISE)
        return Groups.of(self.plan.labels, noise_label) if self.plan.labels else None

    @functools.cached_property
    def groups(self) -> Groups:
        """A cluster goes by its given name, or else by its keywords."""
        assert self._groups is not None
        names = dict(self._groups.names)
        if self.plan.labels is None and self.plan.data and self.data.preparation.texts:
            for number, words in zip(self.clusters[0].tolist(), self.keywords, strict=True):
                if words:
                    names[number] = f"{number} {', '.join(words[:WORDS_IN_A_NAME])}"
        return replace(self._groups, names=names | self.cluster_names)

    @functools.cached_property
    def clusters(self) -> tuple[Ints, Ints]:
        """The clusters' numbers, and for each row that was used, its cluster's position or -1."""
        assert self._groups is not None
        numbers = self.data.features.of_kept_rows(self._groups.numbers)
        ids = np.unique(numbers[numbers >= 0])
        return ids, np.where(numbers >= 0, np.searchsorted(ids, numbers), NOISE)

    @functools.cached_property
    def keywords(self) -> list[list[str]]:
        ids, labels = self.clusters
        if not len(ids):
            return []
        return profiles.keywords_of(self.data, labels, profiles.texts_of(self.data))

    @functools.cached_property
    def profiles(self) -> dict[int, Profile]:
        """By the cluster's number. For new rows they are those of the fit."""
        if isinstance(self.plan, NewRowsPlan):
            of_the_fit = self.plan.model.header.get("profiles") or []
            return {each["cluster"]: Profile(**each) for each in of_the_fit}
        if self.all_sizes is not None:
            stored = getattr(self.result, "profiles", None) or []
            return {self.groups.number_of.get(each.cluster, each.cluster): each for each in stored}
        if self._groups is None or self.plan.data is None or self.data.points.metric.is_matrix:
            return {}
        ids, labels = self.clusters
        found = (
            profiles.describe(self.data, labels, ids.tolist()) if len(ids) <= MOST_PROFILES else []
        )
        return dict(zip(ids.tolist(), found, strict=False))

    @property
    def preparation(self) -> list[ColumnReport]:
        if isinstance(self.plan, NewRowsPlan):
            return [ColumnReport(**each) for each in self.plan.model.header.get("preparation", ())]
        return self.result.preparation or (self.data.preparation.report() if self.plan.data else [])

    @property
    def sizes(self) -> tuple[Ints, Ints]:
        """The clusters' numbers in order, with noise among them, and the rows in each."""
        if self.all_sizes:
            numbers, sizes = np.array(sorted(self.all_sizes.items())).T
            return numbers, sizes
        return np.unique(self.groups.numbers[self.groups.numbers >= NOISE], return_counts=True)

    @property
    def encoder(self) -> Encoder:
        """Of the features, and of the columns that are only described."""
        if isinstance(self.plan, NewRowsPlan):
            return self.plan.model.preprocessor.encoder
        own, described = self.data.features.preprocessor.encoder, self.data.preparation.described
        return Encoder([*own.sources, *described.sources])

    def title(self, subject: str) -> str:
        subject += ", in a sample" * (self.all_sizes is not None)
        return f"{subject} ({self.plan.method.title})" if self.plan.method else subject
