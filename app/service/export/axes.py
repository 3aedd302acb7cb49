"""The two columns that show a clustering best, for the report and the page alike."""

import numpy as np

from app.core.preprocessing.column_types.number import Number
from app.service.export.findings import Findings
from app.service.summaries import profiles
from app.service.summaries.summary import ClusterSummary

# UMAP breaks a table of few columns into islands, and two of its own columns say more.
_FEW_FEATURES = 12
# A stray gap should not cost the picture its most telling column.
_TOLERATED_GAPS = 0.02


def telling_columns(findings: Findings) -> list[str] | None:
    """A row with a gap in either cannot be drawn, so complete columns come first."""
    if findings.inputs.route != "cluster" or len(findings.result.features) > _FEW_FEATURES:
        return None
    data, labels = findings.data, findings.clusters[1]
    if data.points.metric.is_matrix or data.points.metric.is_geographic or labels.max() < 0:
        return None
    means = profiles.means_of(ClusterSummary.of(data, labels))
    spreads = dict(
        zip(means.encoder.names, means.shares @ np.square(means.contrasts.effects), strict=True)
    )
    sources = data.features.preprocessor.encoder.sources
    names = [
        s.name for s in sources if isinstance(s, Number) and s.name in data.table.number_positions
    ]
    gaps = data.decisions.table.gaps
    best = sorted(names, key=lambda name: (gaps(name).mean() > _TOLERATED_GAPS, -spreads[name]))[:2]
    return [name for name in names if name in best] if len(best) == 2 else None
