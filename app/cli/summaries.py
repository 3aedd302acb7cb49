"""Each kind of result as a few lines and a table."""

from collections.abc import Sequence

from app.cli.terminal import Summary
from app.core.phrases import percent
from app.service.export import columns
from app.service.export.findings import Findings
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.drift import DriftResult
from app.service.schemas.evaluate import EvaluateResult
from app.service.schemas.models import PredictResult
from app.service.schemas.reduce import ReduceResult
from app.service.summaries.verdict import verdict_of

MOST_ROWS = 50

Rows = list[Sequence[object]]


def of_result(found: Findings) -> Summary:
    result, closing = found.result, []
    header, rows = _table(found)
    if len(rows) > MOST_ROWS:
        closing.append(f"That is {MOST_ROWS} of {len(rows):,}. --json has them all.")
    if isinstance(result, ClusterResult) and result.rules:
        closing += [f"Cluster {rule.cluster} if {rule.text}." for rule in result.rules.rules]
        closing += result.rules.sentences()
    if found.inputs.has_features:
        unused = [each.column for each in found.preparation if not each.used]
        if unused:
            closing.append(f"Not used: {', '.join(unused[:MOST_ROWS])}.")
    if isinstance(result, ClusterResult | ReduceResult | EvaluateResult) and result.model:
        closing.append(f"Saved as {result.model.name}, version {result.model.version}.")
    verdict = verdict_of(result)
    return Summary(f"{verdict.headline}.", verdict.sentences, header, rows[:MOST_ROWS], closing)


def _table(found: Findings) -> tuple[Sequence[str], Rows]:
    result = found.result
    if isinstance(result, ClusterResult | PredictResult):
        return _clusters(found)
    if isinstance(result, DriftResult):
        return ("column", "score", "drifted", "change"), [
            (
                each.feature,
                f"{each.score:.2f}",
                *(("yes", each.change) if each.drifted else ("no", "")),
            )
            for each in result.feature_drift
        ]
    if isinstance(result, ReduceResult) and result.explained_variance_ratio is not None:
        shares = enumerate(result.explained_variance_ratio, 1)
        return ("component", "variance"), [(n, f"{share or 0:.1%}") for n, share in shares]
    if own := columns.own_table(result):
        return list(own[1]), [list(map(_number, row)) for row in zip(*own[1].values(), strict=True)]
    return (), []


def _clusters(found: Findings) -> tuple[Sequence[str], Rows]:
    names, (numbers, sizes) = found.cluster_names, found.sizes
    rows: Rows = [
        (
            number,
            *[names.get(number, "")] * bool(names),
            f"{size:,}",
            percent(size / sizes.sum()),
            found.profiles[number].description
            if number in found.profiles
            else "noise" * (number < 0),
        )
        for number, size in zip(numbers.tolist(), sizes.tolist(), strict=True)
    ]
    return ("cluster", *["name"] * bool(names), "rows", "share", "what sets it apart"), rows


def _number(value: object) -> object:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else value
