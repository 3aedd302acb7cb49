"""Groups among categories and ratings, which leave no gap that a density could show."""

import functools

from app.core.cluster.latent_class import LatentClass
from app.core.cluster.mixture import MixtureClustering, likeliest
from app.core.points import Points
from app.core.statistics import count_distinct, renumber
from app.core.types import Ints

_MOST_ROWS, _MOST_CLASSES = 1_500, 8
# As a share of what the second class gains in BIC, a gain that is as good as none.
_NEGLIGIBLE = 0.02
# The last class gains at least this share. Gains that only fade away show a continuum.
_PLAIN = 0.06
# A poor local optimum gains nothing either, so more starts must confirm that nothing is left.
_STARTS = 2, 8


def sufficient_classes(points: Points, seed: int) -> Ints | None:
    """Return latent classes, if a few of them explain all that the columns have in common."""
    part = points.first(_MOST_ROWS)
    most = count_distinct(part.values, _MOST_CLASSES + 2)

    @functools.cache
    def fit(k: int, n_init: int) -> MixtureClustering:
        found = LatentClass(k, n_init=n_init, tol=1e-3, random_state=seed).fit(part)
        assert isinstance(found, MixtureClustering)
        return found

    def gain(k: int) -> float:
        return fit(k - 1, _STARTS[0]).bic - fit(k, _STARTS[0]).bic

    def further_gain(k: int, n_init: int) -> float:
        return fit(k, n_init).bic - min(fit(min(k + more, most), n_init).bic for more in (1, 2))

    for k in range(2, min(most, _MOST_CLASSES + 1)):
        if gain(k) <= max(_PLAIN * gain(2), 0):
            break
        if all(further_gain(k, n_init) <= _NEGLIGIBLE * gain(2) for n_init in _STARTS):
            return renumber(likeliest(points, fit(k, _STARTS[0]).mixture))[0]
    return None
