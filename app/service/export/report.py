"""A result as a report for someone who did not make the request."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from app.core.cluster.predictor import NOISE
from app.core.errors import counted
from app.core.phrases import format_pair
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.types import silent
from app.errors import InvalidRequestError, TooLargeError
from app.formats import report
from app.formats.pictures import style
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest
from app.formats.pictures.colours import colour_of
from app.formats.report import Cluster, Picture, Report, Table
from app.service.analyses.drift import DriftPlan
from app.service.endpoints import Plot
from app.service.export import choice, plots
from app.service.export.axes import telling_columns
from app.service.export.findings import Findings
from app.service.registry import METHODS
from app.service.schemas.drift import DriftResult
from app.service.schemas.evaluate import EvaluateResult, ProfileFeature
from app.service.summaries import series
from app.service.summaries.verdict import verdict_of

_CAPTIONS: dict[Plot, str] = {
    "elbow": "How well each number of clusters fits.",
    "scatter": "Each mark is a row. Rows that are alike lie close together.",
    "profiles": "How far each cluster lies from the average of all rows, in standard deviations.",
    "scree": "How much of the variation each component holds.",
    "contingency": "How the known classes are spread over the clusters.",
}
_CURVES = "The typical curve of each cluster, and the band that holds most of its rows."
_MOST_TABLE_ROWS, _MOST_BREAKDOWNS = 100, 12


def render(findings: Findings) -> str:
    result, verdict = findings.result, verdict_of(findings.result)
    sentences = verdict.sentences
    drift = result if isinstance(result, DriftResult) else _drift_of(findings)
    if drift and drift is not result:
        sentences = [*sentences, drift.summary]
    has_labels = findings.inputs.labels is not None or "labels" in type(result).model_fields
    # A sample's sizes would be taken for those of all the rows.
    has_sizes = has_labels and findings.all_sizes != {}
    clusters, n_clusters = _clusters(findings, drift) if has_sizes else ([], 0)
    page = Report(
        headline=verdict.headline,
        facts=list(_facts(findings)),
        sentences=sentences,
        clusters=clusters,
        n_clusters=n_clusters,
        is_scored=findings.inputs.route == "predict",
        has_new_means=bool(findings.new_means),
        pictures=list(_pictures(findings)),
        tables=list(_tables(findings, drift)),
        notes=[warning.message for warning in result.warnings],
    )
    return report.render(page)


def _facts(findings: Findings) -> Iterator[str]:
    inputs = findings.inputs
    if inputs.given and inputs.table.filename:
        yield inputs.table.filename
    yield f"{datetime.now(UTC):%Y-%m-%d}"
    if model := getattr(findings.result, "model", None):
        yield f"Model {model.name}, version {model.version}"
    if method := METHODS.get(findings.result.parameters.get("method", "")):
        yield "Method chosen by Covey" if method.name == "auto" else f"Method: {method.title}"


def _drift_of(findings: Findings) -> DriftResult | None:
    inputs = findings.inputs
    if inputs.route != "predict" or findings.model.baseline is None:
        return None
    return DriftPlan(
        replace(inputs, request=inputs.request.model_copy(update={"include": []}))
    ).run(silent)


def _clusters(findings: Findings, drift: DriftResult | None) -> tuple[list[Cluster], int]:
    """Return the largest, and how many there are."""
    groups = findings.groups
    numbers, sizes = findings.sizes
    fitted = {each.cluster: each.fitted_share for each in drift.clusters} if drift else {}
    owners = {}
    if findings.profiles:
        owners = dict(zip(findings.encoder.names, findings.encoder.owners, strict=True))
    clusters = []
    for position in sorted(greatest(sizes, MAX_CLUSTERS).tolist(), key=lambda n: -sizes[n]):
        number, profile = int(numbers[position]), findings.profiles.get(int(numbers[position]))
        words = profile.description if profile else ""
        features = _without_opposites(profile.features, owners) if profile else []
        clusters.append(
            Cluster(
                name=groups.names.get(number)
                or findings.cluster_names.get(number, f"Cluster {number}"),
                number=number if number in findings.cluster_names else None,
                colour=colour_of(number),
                size=int(sizes[position]),
                share=sizes[position] / sizes.sum(),
                fitted_share=fitted.get(number),
                summary=words[:1].upper() + words[1:],
                features=[
                    _figures(each, number, owners.get(each.feature), findings) for each in features
                ],
            )
        )
    return clusters, len(numbers)


def _without_opposites(
    features: list[ProfileFeature], owners: Mapping[str, ColumnEncoder]
) -> list[ProfileFeature]:
    """Of a column with two values, the share of one tells that of the other."""

    def column_of(each: ProfileFeature) -> str:
        owner = owners.get(each.feature)
        return owner.name if owner and len(owner.values) == 2 else each.feature

    highest = {column_of(each): each for each in sorted(features, key=lambda each: each.effect)}
    return [each for each in features if highest[column_of(each)] is each]


def _figures(
    feature: ProfileFeature, number: int, column: ColumnEncoder | None, findings: Findings
) -> list[str]:
    fitted = _shown((feature.mean, feature.overall_mean), column)
    if not findings.new_means:
        return [feature.feature, *fitted]
    own, overall = (findings.new_means.get((n, feature.feature)) for n in (number, None))
    if overall is None:
        return [feature.feature, "", "", *fitted]
    new = _shown((overall if own is None else own, overall), column)
    return [feature.feature, "" if own is None else new[0], new[1], *fitted]


def _shown(means: tuple[float, float], column: ColumnEncoder | None) -> tuple[str, str]:
    return column.shown(*means) if column else format_pair(*means)


def _pictures(findings: Findings) -> Iterator[Picture]:
    available = choice.available(findings.inputs)
    for plot, caption in _CAPTIONS.items():
        # A picture that this result turns out not to have is left out.
        with suppress(InvalidRequestError, TooLargeError):
            if plot in available:
                is_curves = plot == "profiles" and series.are_series(findings.data)
                caption = _CURVES if is_curves else caption
                axes = telling_columns(findings) if plot == "scatter" else None
                figure = plots.on_columns(axes, findings) if axes else plots.draw(plot, findings)
                yield Picture(style.encode(figure, "svg"), caption)
    for each in [each for each in findings.breakdowns if each.values][:_MOST_BREAKDOWNS]:
        figure = plots.breakdown(each, findings)
        yield Picture(style.encode(figure, "svg"), f"How the clusters differ in {each.column}.")


def _tables(findings: Findings, drift: DriftResult | None) -> Iterator[Table]:
    if drift:
        rows = [
            (each.feature, "Yes" if each.drifted else "No", each.change if each.drifted else "")
            for each in drift.feature_drift
        ]
        yield _table("What has changed since the fit", ("Column", "Drifted", "It now"), rows)
    if rules := findings.rules:
        names = {NOISE: "Noise"} | findings.cluster_names
        lines = [
            (names.get(each.cluster, f"Cluster {each.cluster}"), each.text) for each in rules.rules
        ]
        note = " ".join(rules.sentences())
        yield Table("Rules of thumb", ("Cluster", "A row belongs to it if"), lines, note)
    if isinstance(findings.result, EvaluateResult):
        scores = findings.result.scores.model_dump(exclude_none=True)
        values = [(name.replace("_", " ").capitalize(), f"{v:,.4g}") for name, v in scores.items()]
        yield _table("Scores", ("Score", "Value"), values)
    if preparation := findings.preparation:
        rows = [
            (each.column, each.type.capitalize() if each.used else "Not used", each.reason)
            for each in preparation
        ]
        yield _table("Preparation of the columns", ("Column", "Used as", "Why"), rows)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    n_hidden = len(rows) - _MOST_TABLE_ROWS
    note = f"Not shown: {counted(n_hidden, 'more column')}." if n_hidden > 0 else ""
    return Table(title, header, rows[:_MOST_TABLE_ROWS], note)
