"""Merging a model's clusters, from what it has stored of them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.cluster.members import Members
from app.core.cluster.predictor import NOISE, Edit
from app.core.errors import counted
from app.core.phrases import percent
from app.core.supervision.edits import merging
from app.core.types import Floats, State
from app.errors import InvalidRequestError
from app.service.editing.draft import Draft, position_of
from app.service.models.loading import SavedModel
from app.service.summaries.cluster_means import N_EXAMPLES, ClusterMeans, Examples
from app.storage.model_header import Header, Json

_NO_MEANS = "merged, in a model from before 0.3 that kept too little to describe it; fit it again"


def draft(model: SavedModel, arrays: State, groups: Sequence[Sequence[int]]) -> Draft:
    header, positions = model.header, _positions(model, groups)
    edit, before = (
        merging(len(model.cluster_ids), positions),
        ClusterMeans.from_state(header.layout | arrays),
    )
    firsts = np.setdiff1d(range(len(edit.numbers)), [at for group in positions for at in group[1:]])
    merged = {edit.numbers.item(group[0]): group for group in positions}
    means = before and before.edited(edit)
    sizes = centroids = profiles = None
    if header.sizes is not None:
        sizes = edit.totals(np.array(header.sizes))
        centroids = _centroids(
            model, edit, before.shares if before else np.array(header.sizes, float)
        )
        if means and model.preprocessor.metric.is_geographic:
            means.contrasts.means[list(merged), :2] = centroids[list(merged)]
    if header.profiles and sizes is not None:
        profiles = [
            _profile(header, merged[number], number, sizes.item(number), means)
            if number in merged
            else header.profiles[first]
            for number, first in enumerate(firsts)
        ]
    members = Members.from_state(arrays)
    return Draft(
        edit,
        model.cluster_ids[firsts],
        [number in merged for number in range(len(firsts))],
        {number: model.cluster_ids[group].tolist() for number, group in merged.items()},
        sizes,
        centroids,
        profiles,
        header.rules and header.rules.merged(edit.numbers.tolist()),
        means.state() if means else {},
        members and replace(members, clusters=np.append(edit.numbers, NOISE)[members.clusters]),
    )


def _positions(model: SavedModel, groups: Sequence[Sequence[int]]) -> list[list[int]]:
    seen = set()
    for at, group in enumerate(groups or [[]]):
        if len(group) < 2:
            message = "A merge needs two clusters or more, as in [[0, 3]]."
            raise InvalidRequestError(message, at=["merge", at] if groups else ["merge"])
        for place, number in enumerate(group):
            position_of(model, number, "merge", at, place)
            if number in seen:
                message = (
                    f"`merge` names cluster {number} twice. Put all that are to be one in one list."
                )
                raise InvalidRequestError(message, at=["merge", at, place])
            seen.add(number)
    return [[position_of(model, number) for number in group] for group in groups]


def _centroids(model: SavedModel, edit: Edit, shares: Floats) -> Floats:
    metric, centroids = model.preprocessor.metric, np.array(model.header.centroids)
    if metric.is_geographic:
        return metric.denormalize(edit.pooled(metric.normalize(centroids), shares[:, None]))
    return edit.pooled(centroids, shares[:, None])


def _profile(
    header: Header, group: list[int], number: int, size: int, means: ClusterMeans | None
) -> Json:
    """A model keeps no rows, so the examples and the keywords are those of the parts, in turn."""
    parts = sorted(((header.profiles or [])[at] for at in group), key=lambda each: -each["size"])
    examples = Examples(_in_turn(part["examples"] for part in parts)[:N_EXAMPLES])
    if with_words := [part for part in parts if part.get("keywords") is not None]:
        words = dict.fromkeys(_in_turn(part["keywords"] for part in with_words))
        texts = _in_turn(part["example_texts"] for part in with_words)[:N_EXAMPLES]
        most = max(len(part["keywords"]) for part in with_words)
        examples = Examples(examples.names, list(words)[:most], texts)
    if means:
        return means.profile(number, number, size, examples).model_dump(exclude_unset=True)
    summary = f"{counted(size, 'row')} ({percent(size / header.n_samples)}): {_NO_MEANS}."
    words_alone = {"summary": summary, "traits": _NO_MEANS, "features": []}
    return {"size": size, "examples": examples.names} | words_alone


def _in_turn(lists: Iterable[Sequence[Any]]) -> list[Any]:
    return [each for turn in itertools.zip_longest(*lists) for each in turn if each is not None]
