"""/evaluate on more rows than its sample."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.streaming.sums import Additive
from app.core.types import Ints
from app.service.analyses.evaluate import EvaluatePlan
from app.service.inputs.labelling import Labelling
from app.service.streaming import tally
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, Scan
from app.service.streaming.preparing import BlockPreparer, RowCounts, Streamed
from app.service.streaming.tally import Anchors, ClusterSums, ContingencyCounts
from app.service.streaming.work import Block
from app.service.summaries.groups import Groups


@dataclass(frozen=True)
class _Sums(Additive):
    pairs: ContingencyCounts
    sizes: Ints
    n_noise: int
    counts: RowCounts | None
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
            RowCounts.of(features) if features else None,
            ClusterSums.of(self.anchors, features, labels, block.start)
            if features and self.anchors
            else None,
        )


def evaluate(plan: EvaluatePlan, streamed: Streamed | None, passes: Passes) -> Answer:
    """With no features, there is no `streamed` sample."""
    request, in_sample = plan.request, plan.labels.codes
    given = {"labels": plan.labels} | ({"labels_true": plan.truth} if plan.truth else {})
    labellings = {
        field: (getattr(request, field), replace(each, codes=each.codes[:0]))
        for field, each in given.items()
    }
    label_columns = [column for column, _ in labellings.values()]
    labels, seen = plan.clusters(
        streamed.data.features.of_kept_rows(in_sample) if streamed else in_sample
    )
    # The sample's only row with some label may have been dropped.
    scored = [code for code, name in enumerate(plan.labels.names) if name != request.noise_label]
    codes = np.append(seen, np.setdiff1d(scored, seen)).astype(np.int64)
    clusters = np.full(len(plan.labels.names) + 1, -1)
    clusters[codes] = np.arange(len(codes))
    step, scan = _Scoring(labellings, clusters, None, None), Scan(tuple(label_columns))
    if streamed:
        anchors = Anchors.of(streamed.data, labels, len(codes))
        step = replace(step, preparer=streamed.preparer, anchors=anchors)
        scan = streamed.preparer.scan(*label_columns, *(s.name for s in anchors.described.sources))
    sums, summary = passes.total(scan, step, "scoring"), None

    if streamed and sums.tally and sums.counts:
        # Davies-Bouldin measures from the centroids, which are known only now.
        observed, measured = sums.tally.observed.means, sums.tally.measured.means
        step = replace(step, anchors=replace(anchors, observed=observed, measured=measured))
        if again := passes.total(scan, step, "measuring from the centroids").tally:
            summary = again.summary(streamed.summary(sums.counts), labels, sums.n_noise)
    passes.require_unchanged()
    comparison = sums.pairs.comparison(has_truth=plan.truth is not None)
    n_samples = sums.pairs.n_rows + sums.pairs.n_null
    result = plan.answer(comparison, n_samples, summary, seen.tolist(), passes.next_stage(1))
    number_of = Groups.of(plan.labels, request.noise_label).number_of
    numbers = [number_of[plan.labels.names[code]] for code in codes.tolist()]
    sizes = dict(zip(numbers, sums.sizes.tolist(), strict=True))
    sizes |= {NOISE: sums.n_noise} if sums.n_noise else {}
    return Answer(result, plan.inputs.table, sizes=sizes)
