"""A result beside its rows, and what every kind of export draws from the two."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.preprocessing.encoder import Encoder
from app.core.types import Ints
from app.service.export import new_means
from app.service.inputs import labelling
from app.service.inputs.base import Inputs
from app.service.inputs.data import Data
from app.service.models.loading import SavedModel
from app.service.models.saving import MOST_PROFILES
from app.service.schemas.base import ColumnReport, Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.evaluate import Breakdown, Profile
from app.service.schemas.models import PredictResult
from app.service.schemas.rules import Rules
from app.service.schemas.select_k import SelectKResult
from app.service.summaries import breakdowns, profiles
from app.service.summaries.groups import Groups
from app.service.summaries.summary import ClusterSummary, RowSummary

WORDS_IN_A_NAME = 2


@dataclass(frozen=True)
class Findings:
    inputs: Inputs[Any]
    result: Result
    all_sizes: Mapping[int, int] | None = None
    """Of the clusters, if the rows and the result's values for them are a sample."""

    @property
    def data(self) -> Data:
        with self.inputs.explained():
            return self.inputs.data

    @property
    def model(self) -> SavedModel:
        assert self.inputs.model is not None
        return self.inputs.model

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
        noise_label = getattr(self.inputs.request, "noise_label", NOISE)
        return Groups.of(self.inputs.labels, noise_label) if self.inputs.labels else None

    @functools.cached_property
    def groups(self) -> Groups:
        """A cluster goes by its given name, or else by its keywords."""
        assert self._groups is not None
        names = dict(self._groups.names)
        if self.inputs.labels is None and self.inputs.has_features and self.data.decisions.texts:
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
        return profiles.keywords_of(self.data, labels)

    @functools.cached_property
    def profiles(self) -> dict[int, Profile]:
        """By the cluster's number. For new rows they are those of the fit."""
        if self.inputs.model is not None:
            of_the_fit = self.model.header.profiles or []
            return {each["cluster"]: Profile(**each) for each in of_the_fit}
        if self.all_sizes is not None:
            stored = getattr(self.result, "profiles", None) or []
            return {self.groups.number_of.get(each.cluster, each.cluster): each for each in stored}
        if (
            self._groups is None
            or not self.inputs.has_features
            or self.data.points.metric.is_matrix
        ):
            return {}
        ids, labels = self.clusters
        if len(ids) > MOST_PROFILES:
            return {}
        found = profiles.describe(ClusterSummary.of(self.data, labels), ids.tolist())
        return dict(zip(ids.tolist(), found, strict=False))

    @functools.cached_property
    def breakdowns(self) -> list[Breakdown]:
        """Their rows are in the order of `clusters`. A sample has none."""
        is_whole = self.inputs.model is None and self.all_sizes is None
        return breakdowns.of(self.data, self.clusters[1]) if is_whole and self.profiles else []

    @property
    def rules(self) -> Rules | None:
        """Those that were asked for, or those of the model."""
        if self.inputs.model is not None and (tree := self.model.header.rules):
            return Rules.of(tree, self.model.cluster_ids.tolist())
        return self.result.rules if isinstance(self.result, ClusterResult) else None

    @functools.cached_property
    def new_means(self) -> new_means.Means:
        """A sample's would be taken for those of all the rows, so it has none."""
        is_whole = isinstance(self.result, PredictResult) and self.all_sizes is None
        if not is_whole:
            return {}
        rows = Groups.labelled(self.groups.numbers)
        return new_means.of(
            self.model, self.inputs.parts, rows, self.groups.numbers[rows], self.profiles
        )

    @property
    def preparation(self) -> list[ColumnReport]:
        if self.inputs.model is not None:
            return [ColumnReport(**each) for each in self.model.header.preparation]
        if self.result.preparation or not self.inputs.has_features:
            return self.result.preparation or []
        return RowSummary.of(self.data).report()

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
        if self.inputs.model is not None:
            return self.model.preprocessor.encoder
        own, described = self.data.features.preprocessor.encoder, self.data.decisions.described
        return Encoder([*own.sources, *described.sources])

    def title(self, subject: str) -> str:
        subject += ", in a sample" * (self.all_sizes is not None)
        method = self.inputs.method
        return f"{subject} ({method.title})" if method and method.name != "auto" else subject
