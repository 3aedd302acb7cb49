"""A result as a report for someone who did not make the request."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from app.core.errors import counted
from app.core.preprocessing import dates
from app.core.preprocessing.encoder import ColumnEncoder
from app.core.types import silent
from app.errors import InvalidRequestError, TooLargeError
from app.formats import report
from app.formats.pictures import style
from app.formats.pictures.clusters import MAX_CLUSTERS, greatest
from app.formats.pictures.colours import colour_of
from app.formats.report import Cluster, Picture, Report, Table
from app.service.drift import DriftPlan
from app.service.endpoints import Plot
from app.service.export import choice, plots
from app.service.export.findings import Findings
from app.service.phrases import format_pair, percent, traits_in
from app.service.predict import PredictPlan
from app.service.schemas.drift import DriftResult
from app.service.schemas.evaluate import EvaluateResult, ProfileFeature
from app.service.verdict import verdict_of

_CAPTIONS: dict[Plot, str] = {
    "elbow": "How well each number of clusters fits.",
    "scatter": "Each mark is a row. Rows that are alike lie close together.",
    "profiles": "How far each cluster lies from the average of all rows, in standard deviations.",
    "scree": "How much of the variation each component holds.",
    "contingency": "How the known classes are spread over the clusters.",
}
_MOST_TABLE_ROWS = 100


def render(findings: Findings) -> str:
    result, (headline, sentences) = findings.result, verdict_of(findings.result)
    drift = result if isinstance(result, DriftResult) else _drift_of(findings)
    if drift and drift is not result:
        sentences = [*sentences, drift.summary]
    model = getattr(result, "model", None)
    method = findings.plan.method.title if findings.plan.method else result.parameters.get("method")
    facts = [f"Model {model.name}, version {model.version}"] if model else []
    facts += [f"Method: {method}"] if method else []
    has_labels = findings.plan.labels is not None or "labels" in type(result).model_fields
    # A sample's sizes would be taken for those of all the rows.
    has_sizes = has_labels and findings.all_sizes != {}
    clusters, n_clusters = _clusters(findings, drift) if has_sizes else ([], 0)
    page = Report(
        headline=headline,
        facts=facts,
        sentences=sentences,
        clusters=clusters,
        n_clusters=n_clusters,
        pictures=list(_pictures(findings)),
        tables=list(_tables(findings, drift)),
        notes=[warning.message for warning in result.warnings],
    )
    return report.render(page)


def _drift_of(findings: Findings) -> DriftResult | None:
    plan = findings.plan
    if not isinstance(plan, PredictPlan) or plan.model.baseline is None:
        return None
    request = plan.request.model_copy(update={"include": []})
    return DriftPlan(request, plan.rows(), plan.context, plan.model).run(silent)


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
        words = traits_in(profile) if profile else ""
        features = profile.features if profile else []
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
                    (each.feature, *_shown(each, owners.get(each.feature))) for each in features
                ],
            )
        )
    return clusters, len(numbers)


def _shown(feature: ProfileFeature, column: ColumnEncoder | None) -> tuple[str, str]:
    means = feature.mean, feature.overall_mean
    if column and column.type == "category":
        return percent(means[0]), percent(means[1])
    if column and column.type == "date":
        return dates.as_text(means[0]), dates.as_text(means[1])
    if column and column.levels:
        return column.levels[round(means[0])], column.levels[round(means[1])]
    return format_pair(*means)


def _pictures(findings: Findings) -> Iterator[Picture]:
    available = choice.available(findings.plan)
    for plot, caption in _CAPTIONS.items():
        # A picture that this result turns out not to have is left out.
        with suppress(InvalidRequestError, TooLargeError):
            if plot in available:
                yield Picture(style.encode(plots.draw(plot, findings), "svg"), caption)


def _tables(findings: Findings, drift: DriftResult | None) -> Iterator[Table]:
    if drift:
        rows = [
            (each.feature, "Yes" if each.drifted else "No", each.change if each.drifted else "")
            for each in drift.feature_drift
        ]
        yield _table("What has changed since the fit", ("Column", "Drifted", "It now"), rows)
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
