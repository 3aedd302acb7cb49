"""The clusters' means, and the profiles that put them in words. A model keeps them for edits."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from app.core.cluster.predictor import Edit
from app.core.errors import counted
from app.core.phrases import percent
from app.core.preprocessing.encoder import Encoder
from app.core.scores.profiles import Contrasts
from app.core.types import Floats, Ints, State
from app.formats.table import Name
from app.service.schemas.evaluate import Profile, ProfileFeature, described
from app.service.summaries import series

_FEATURES_LISTED = 5
_COLUMNS_IN_WORDS, _OTHERS_IN_WORDS = 3, 2
N_EXAMPLES = 5
_KEYWORDS_IN_WORDS = 4
# In standard deviations: a smaller difference is not worth a word. Half of it is, in a column
# that the caller has asked about and the clusters were not made from.
_NOTABLE_EFFECT = 0.3
# What a cluster's rows are says more than what they are not.
_WORTH_OF_A_LACK = 0.6
_PREFIX, _OF_ENCODER = "profile_", "profile_encoder_"


class Examples(NamedTuple):
    names: list[Name]
    keywords: list[str] | None = None
    texts: list[str] | None = None


@dataclass(frozen=True)
class ClusterMeans:
    encoder: Encoder
    contrasts: Contrasts
    shares: Floats
    n_features: int
    """The encoder's others are only described."""
    is_weighted: bool
    is_relative: bool
    are_series: bool

    @classmethod
    def from_state(cls, state: State) -> Self | None:
        if (facts := state.get(f"{_PREFIX}facts")) is None:
            return None
        contrasts = Contrasts(*(state[_PREFIX + part.name] for part in fields(Contrasts)))
        encoder = Encoder.from_state(
            {
                key.removeprefix(_OF_ENCODER): part
                for key, part in state.items()
                if key.startswith(_OF_ENCODER)
            }
        )
        return cls(encoder, contrasts, state[f"{_PREFIX}shares"], **facts)

    def state(self) -> State:
        facts = {part.name: getattr(self, part.name) for part in fields(self)[3:]}
        own = {"facts": facts, "shares": self.shares} | vars(self.contrasts)
        of_encoder = {_OF_ENCODER + key: part for key, part in self.encoder.state().items()}
        return {_PREFIX + key: part for key, part in own.items()} | of_encoder

    def edited(self, edit: Edit, parts: "ClusterMeans | None" = None) -> Self:
        def stacked(name: str) -> Floats:
            return np.vstack([getattr(each.contrasts, name) for each in (self, parts) if each])

        shares = np.append(self.shares, parts.shares if parts else [])
        weights = shares[:, None] * stacked("coverage")
        means, effects = (edit.pooled(stacked(name), weights) for name in ("means", "effects"))
        coverage = edit.pooled(stacked("coverage"), shares[:, None])
        contrasts = Contrasts(means, self.contrasts.overall_means, effects, coverage)
        return replace(self, contrasts=contrasts, shares=edit.totals(shares))

    def profile(
        self,
        number: int,
        name: Name,
        size: int,
        examples: Examples,
        curves: tuple[Floats, Floats] | None = None,
    ) -> Profile:
        """`curves` are the cluster's own and that of all the rows, if they are series."""
        encoder, n_features, overall = self.encoder, self.n_features, self.contrasts.overall_means
        means, effects = self.contrasts.means[number], self.contrasts.effects[number]
        steps = [" ".join(name.split()) for name in encoder.names]
        telling = np.argsort(-np.abs(effects[:n_features]), kind="stable")[:_FEATURES_LISTED]
        leading = _one_for_each_column(effects, encoder)
        own, others = leading[leading < n_features], leading[leading >= n_features]
        traits = [
            encoder.owners[n].trait(
                steps[n], means.item(n), overall.item(n), is_high=effects.item(n) > 0
            )
            for n in [
                *own[: 0 if self.are_series else _COLUMNS_IN_WORDS],
                *others[:_OTHERS_IN_WORDS],
            ]
            if abs(effects[n]) >= (_NOTABLE_EFFECT if n < n_features else _NOTABLE_EFFECT / 2)
        ]
        if self.are_series:
            curves = curves or (means[:n_features], overall[:n_features])
            traits = [*series.in_words(*curves, steps), *traits]
        elif self.is_relative:
            traits[:1] = [f"for their own level, {first}" for first in traits[:1]]
        of_text: dict[str, Any] = {}
        if examples.keywords is not None:
            of_text = {"keywords": examples.keywords, "example_texts": examples.texts}
            topic = ", ".join(examples.keywords[:_KEYWORDS_IN_WORDS])
            topic = f"about {topic}" if topic else "no words of its own"
            traits = [f"{topic}; {traits[0]}", *traits[1:]] if traits else [topic]
        words = ", ".join(traits) or "close to the average in every column"
        share = percent(self.shares[number]) + " of the weight" * self.is_weighted
        return Profile(
            cluster=name,
            size=size,
            summary=f"{counted(size, 'row')} ({share}): {described(words, examples.texts)}",
            traits=words,
            features=[
                ProfileFeature(
                    feature=encoder.names[n],
                    mean=means[n],
                    overall_mean=overall[n],
                    effect=effects[n],
                )
                for n in [*telling, *np.sort(others)]
            ],
            examples=examples.names,
            **of_text,
        )


def _one_for_each_column(effects: Floats, encoder: Encoder) -> Ints:
    """Return features, the most telling first. A category has only one of its values."""
    strengths = np.abs(effects) * np.where(
        encoder.where(lambda each: each.is_share) & (effects < 0), _WORTH_OF_A_LACK, 1
    )
    order = np.argsort(-strengths, kind="stable")
    is_first = np.zeros(len(order), bool)
    is_first[np.unique(encoder.column_numbers[order], return_index=True)[1]] = True
    is_own = encoder.where(lambda each: each.layout == "vector")[order]
    return np.compress(is_first | is_own, order)
