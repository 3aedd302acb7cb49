"""The other clusterings that `auto` found. Method `ensemble` gives each of them again."""

from app.core.selection.auto import AutoClustering
from app.service.inputs.data import Data
from app.service.schemas.clustering import Candidate, Level

_METHOD = "ensemble"


def ranked(fit: AutoClustering) -> list[Candidate]:
    return [
        Candidate(method=_METHOD, parameters=_parameters(fit, k), n_clusters=k, score=support)
        for k, support in fit.choices
    ]


def levels(fit: AutoClustering, data: Data) -> list[Level]:
    return [
        Level(
            n_clusters=(k := int(each.labels.max()) + 1),
            method=_METHOD,
            parameters=_parameters(fit, k),
            labels=data.for_all_rows(each.labels),
        )
        for each in fit.other_levels()
    ]


def _parameters(fit: AutoClustering, k: int) -> dict[str, int | str]:
    return {"n_clusters": k} | ({"neighbors": "approximate"} if fit.is_approximate else {})
