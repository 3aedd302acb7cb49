"""/evaluate on more rows than its sample."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.streaming.sums import Additive
from app.core.types import Ints
from app.service.evaluate import EvaluatePlan
from app.service.export.findings import Groups
from app.service.labelling import Labelling
from app.service.schemas.evaluate import Contingency, EvaluateResult
from app.service.scoring import Scorecard
from app.service.streaming import tally
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, Scan
from app.service.streaming.preparing import BlockPreparer, MissingCounts
from app.service.streaming.tally import Anchors, ClusterSums, ContingencyCounts
from app.service.streaming.work import Block


@dataclass(frozen=True)
class _Sums(Additive):
    pairs: ContingencyCounts
    sizes: Ints
    n_noise: int
    missing_counts: MissingCounts | None
    tally: ClusterSums | None


@dataclass(frozen=True)
class _Scoring:
    labellings: dict[str, tuple[str, Labelling]]
    """By the request's field: the column, and the labels that it has."""
    clusters: Ints
    """Of each code, or -1 if it is not scored."""
    preparer: BlockPreparer | None
    anchors: Anchors | None

    def __call__(self, block: Block) -> _Sums:
        found = [
            tally.codes_in(block.table, c, f, known) for f, (c, known) in self.labellings.items()
        ]
        features = self.preparer.features(block.table) if self.preparer else None
        found = list(map(features.of_kept_rows, found)) if features else found
        labels = self.clusters[found[0]]
        return _Sums(
            ContingencyCounts.of(found[-1], found[0], features.weights if features else None),
            np.bincount(labels[labels >= 0], minlength=self.clusters.max() + 1),
            int(np.count_nonzero((labels < 0) & (found[0] >= 0))),
            MissingCounts.of(features) if features else None,
            ClusterSums.of(self.anchors, features, labels, block.start)
            if features and self.anchors
            else None,
        )


def evaluate(plan: EvaluatePlan, preparer: BlockPreparer | None, passes: Passes) -> Answer:
    request, data, card = plan.request, plan.data, Scorecard()
    given = {"labels": plan.labels} | ({"labels_true": plan.truth} if plan.truth else {})
    labellings = {
        field: (getattr(request, field), replace(each, codes=each.codes[:0]))
        for field, each in given.items()
    }
    label_columns = [column for column, _ in labellings.values()]
    labels, codes = plan.clusters()
    # The sample's only row with some label may have been dropped.
    scored = [code for code, name in enumerate(plan.labels.names) if name != request.noise_label]
    codes = np.append(codes, np.setdiff1d(scored, codes)).astype(np.int64)
    clusters = np.full(len(plan.labels.names) + 1, -1)
    clusters[codes] = np.arange(len(codes))
    step, scan = _Scoring(labellings, clusters, preparer, None), Scan(tuple(label_columns))
    if data and preparer:
        step = replace(step, anchors=Anchors.of(data, labels, len(codes)))
        scan = preparer.scan(
            *label_columns, *(each.name for each in data.preparation.described.sources)
        )
    sums = passes.total(scan, step, "scoring")

    if data and step.anchors and sums.tally and sums.missing_counts:
        # Davies-Bouldin measures from the centroids, which are known only now.
        anchors = replace(
            step.anchors, observed=sums.tally.observed.means, measured=sums.tally.measured.means
        )
        sums.missing_counts.report_in(data)
        data.totals = sums.tally.totals(data, passes.source.n_rows)
        sums = passes.total(scan, replace(step, anchors=anchors), "measuring from the centroids")
    passes.require_unchanged()
    plan.note_noise(card, sums.n_noise if data else 0)
    result = plan.run(passes.next_stage(1))
    result.n_samples = sums.pairs.n_rows + sums.pairs.n_null
    if not plan.truth:
        card.note_nulls(sums.pairs.n_null)
    scored_result: EvaluateResult = tally.rescored(
        result, sums.tally, sums.pairs if plan.truth else None, card
    )
    if (shown := result.contingency) is not None:
        counts = sums.pairs.table().dense(len(shown.labels_true), len(shown.labels)).tolist()
        scored_result.contingency = Contingency(
            labels_true=shown.labels_true, labels=shown.labels, counts=counts
        )
    assert plan.table is not None
    number_of = Groups.of(plan.labels, request.noise_label).number_of
    numbers = [number_of[plan.labels.names[code]] for code in codes.tolist()]
    sizes = dict(zip(numbers, sums.sizes.tolist(), strict=True))
    sizes |= {NOISE: sums.n_noise} if sums.n_noise else {}
    return Answer(scored_result, plan.table, sizes=sizes)
