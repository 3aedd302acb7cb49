"""What a caller may say of the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.core.errors import Message, ParameterError
from app.core.metrics import EUCLIDEAN
from app.core.metrics.base import DEFAULT_WINDOW, Metric
from app.core.types import Floats

_NEUTRAL = {"scale": "none", "missing": "error", "prepare": "none"}


class Derived(NamedTuple):
    """What is known of a column that was made from a log's."""

    source: str
    reason: str
    weight: float = 1


@dataclass(frozen=True)
class Options:
    """The first are under the API's names. What is None is left to `prepare`, or to the metric."""

    prepare: str = "none"
    features: Sequence[str | int] | None = None
    exclude: Sequence[str | int] | None = None
    types: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """The name of a type, or an ordinal's levels."""
    transforms: Mapping[str, str] = field(default_factory=dict)
    column_weights: Mapping[str, float] = field(default_factory=dict)
    describe: Sequence[str | int] | None = None
    text_encoder: str | None = None
    stop_words: Sequence[str] = ()
    na_values: Mapping[str, Sequence[float | str]] | None = None
    window: float = DEFAULT_WINDOW
    missing: str | None = None
    scale: str | None = None
    pca: float | None = None
    sample_weight: Floats | None = None
    """For each row of the table."""
    metric: Metric = EUCLIDEAN
    method_ignores_gaps: bool = False
    reserved: Mapping[str, str] = field(default_factory=dict)
    """Columns that have another use, each with the words for it. Only `features` overrules it."""
    ids: Mapping[str, str] = field(default_factory=dict)
    """The same for ids and codes, which `types` overrules too."""
    derived: Mapping[str, Derived] = field(default_factory=dict)

    @property
    def is_auto(self) -> bool:
        return self.prepare == "auto"

    @property
    def ignores_gaps(self) -> bool:
        return self.method_ignores_gaps or self.metric.ignores_gaps

    @property
    def reads_text(self) -> bool:
        """Whether free text is a feature."""
        return self.is_auto or self.text_encoder is not None

    @property
    def finds_na_values(self) -> bool:
        """Among counts and the steps of a series, 99 is as likely as 98."""
        return (
            self.is_auto
            and self.na_values != {}
            and not self.metric.is_series
            and self.scale != "counts"
        )

    def is_forced(self, name: str) -> bool:
        return self.features is not None or name in self.types

    def check(self) -> None:
        metric = self.metric
        if given := [name for name in metric.inapplicable if self._has_an_effect(name)]:
            subject = "a precomputed matrix" if metric.is_matrix else f"metric {metric.name}"
            cause = f"`{given[0]}` does not apply to {subject}."
            remedy = {name: _NEUTRAL.get(name) for name in given}
            raise ParameterError(Message(cause, "Remove it.", remedy=remedy), given[0])
        if self.missing == "keep" and not self.ignores_gaps:
            cause = "Only metric gower and method `latent_class` can keep gaps."
            message = Message(cause, 'Use "impute".', remedy={"missing": "impute"})
            raise ParameterError(message, "missing")

    def _has_an_effect(self, name: str) -> bool:
        value = getattr(self, name)
        if isinstance(value, Mapping):
            return any(each not in ("none", 1) for each in value.values())
        return bool(value) and value not in (_NEUTRAL.get(name), self.metric.scale)
