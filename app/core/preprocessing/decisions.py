"""All that is to be done with a table's columns, and the account of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from app.core.errors import Message, Notice, ParameterError, counted, quote
from app.core.preprocessing import choices as choosing
from app.core.preprocessing import na_values
from app.core.preprocessing.choices import Choice, Choices, encoders_of
from app.core.preprocessing.column_types.base import ColumnEncoder
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.sparse import Sparse
from app.core.preprocessing.column_types.text import Text
from app.core.preprocessing.column_types.vector import Vector
from app.core.preprocessing.columns import Columns, named, number_as_text
from app.core.preprocessing.counts import FEWEST_COUNTS, MOST_AXES
from app.core.preprocessing.draft import Draft
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.na_values import NaValues
from app.core.preprocessing.options import Options
from app.core.preprocessing.rules import RULES
from app.core.text.encoders import Unfitted

RESOLVED = (
    "missing",
    "scale",
    "text_encoder",
    "features",
    "types",
    "transforms",
    "column_weights",
    "na_values",
    "describe",
)


class ColumnAccount(NamedTuple):
    column: str
    used: bool
    type: str
    transform: str
    weight: float
    reason: str


@dataclass(frozen=True)
class Decisions:
    table: Columns
    """With gaps for its `na_values`."""
    options: Options
    choices: Choices
    encoder: Encoder
    """Of the features. Its texts are not fitted."""
    missing: str
    scale: str
    described: Encoder
    """Of the other columns that profiles show, but for their texts."""
    texts: Sequence[str]
    """The columns that keywords come from."""
    notices: Sequence[Notice]

    @classmethod
    def of(cls, table: Columns, options: Options) -> "Decisions":
        options.check()
        codes = _na_values(table, options)
        table = na_values.without(table, codes)
        draft, metric = Draft(table, options, choosing.choose(table, options)), options.metric
        for rule in RULES if options.is_auto else ():
            draft = rule(draft)
        choices = choosing.overridden(draft.choices, options)
        used = encoders_of(choices)
        metric.require_features({name: each.is_amount for name, each in used.items()})
        missing = "keep" if options.ignores_gaps else "error"
        if options.is_auto:
            missing = "impute" if metric.fills_gaps else "drop" if metric.is_geographic else missing
        missing, sources = options.missing or missing, list(used.values())
        if missing == "error":
            sources = [_with_gaps_as_a_category(table, source) for source in sources]
        text = Unfitted.of(options.text_encoder)
        scale = options.scale or draft.scale
        sources = [s.fitted_as(scale) if isinstance(s, Sparse) else s for s in sources]
        described = [*_described(table, options, choices), *draft.described]
        described = list({each.name: each for each in described}.values())
        return cls(
            table,
            options,
            choices,
            Encoder(sources, codes).with_texts(lambda _: text),
            missing,
            scale,
            Encoder([each for each in described if not each.is_opaque], codes),
            [each.name for each in (*sources, *described) if each.is_opaque],
            [*choosing.warnings_of(table, choices, options), *draft.notices],
        )

    @property
    def scaling(self) -> str:
        """The one that is applied, which may be the metric's own."""
        return self.options.metric.scale or self.scale

    @property
    def pca(self) -> float | None:
        """Wide rows of counts are reduced unless the caller says how."""
        n_counts = int(self.encoder.where(lambda each: each.is_amount).sum())
        is_wide = self.scale == "counts" and min(n_counts, self.table.n_rows) > FEWEST_COUNTS
        takes_axes = "pca" not in self.options.metric.inapplicable
        return self.options.pca or (MOST_AXES if is_wide and takes_axes else None)

    @property
    def used(self) -> dict[str, Choice]:
        return {name: choice for name, choice in self.choices.items() if choice.encoder}

    def resolved(self) -> dict[str, object]:
        """Return the options that, given back, lead to these decisions with nothing to guess."""
        resolved: dict[str, object] = {"missing": self.missing, "scale": self.scale}
        if self.encoder.texts:
            has_model = Unfitted.of(self.options.text_encoder).model
            resolved["text_encoder"] = "model" if has_model else "tfidf"
        if not self.options.is_auto:
            return resolved
        sources, used = self.encoder.sources, self.used
        given = {
            name: kind if isinstance(kind, str) else {"ordinal": kind}
            for name, kind in self.options.types.items()
        }
        others = [*(each.name for each in self.described.sources), *self.texts]
        if added := [n for n in others if n not in used and n not in (self.options.describe or ())]:
            resolved["describe"] = [*(self.options.describe or ()), *added]
        return resolved | {
            "na_values": self.encoder.na_values,
            "features": list(used),
            "types": given
            | {s.name: s.as_typed for s in sources if not isinstance(s, Vector | Sparse)},
            "transforms": {
                s.name: used[s.name].transform.value for s in sources if s.layout == "scalar"
            },
            "column_weights": {name: choice.weight.value for name, choice in used.items()},
        }

    def account(self, table: Columns, name: str, count_gaps: Callable[[str], int]) -> ColumnAccount:
        choice = self.choices[name]
        transform, reasons = choice.transform.value, choice.reasons
        if name in self.options.derived:
            reasons = f"{self.options.derived[name].reason} {reasons}"
        if codes := self.encoder.na_values.get(name):
            written = (quote(c) if isinstance(c, str) else number_as_text(float(c)) for c in codes)
            reasons += f" Taken for no value: {', '.join(written)}."
        if choice.encoder is None:
            kind = (
                "text" if name in table.texts else "vector" if name in table.vectors else "number"
            )
            return ColumnAccount(name, False, kind, transform, 0, reasons)
        is_blank_a_no = choice.encoder.is_share and choice.encoder.layout != "indicators"
        if not is_blank_a_no and (n_gaps := count_gaps(name)):
            reasons += f" It has {counted(n_gaps, 'gap')}."
        kind, weight = choice.encoder.type, choice.weight.value
        return ColumnAccount(name, True, kind, transform, weight, reasons)


def _na_values(table: Columns, options: Options) -> NaValues:
    given = options.na_values
    for name in given or ():
        table.require(name, "na_values", name)
    if not options.finds_na_values:
        return given or {}
    others = {*options.ids, *options.reserved, *options.derived} - {*(options.describe or ())}
    return {**na_values.find(table, set(table.names) - others), **(given or {})}


def _with_gaps_as_a_category(table: Columns, source: ColumnEncoder) -> ColumnEncoder:
    """Where nothing may fill or drop a gap, a category's gaps are one more of its values."""
    if isinstance(source, Category) and source.is_typed and table.gaps(source.name).any():
        return replace(source, categories=[*source.categories, None], is_typed=False)
    return source


def _described(table: Columns, options: Options, choices: Choices) -> list[ColumnEncoder]:
    encoders, names = [], named(table, options.describe or (), "describe")
    for position, name in enumerate(names):
        if choices[name].encoder:
            continue
        if name in options.types:
            encoders.append(choosing.typed(table, name, options))
        elif (found := choosing.detect(table, name)).encoder:
            encoders.append(found.encoder)
        elif Text.detect_alone(table, name):
            encoders.append(Text(name))
        elif name in table.faults or (name not in table.vectors and table.factorized(name)[0][1:]):
            message = Message(
                f"Column {quote(name)} cannot be profiled. {found.reason}",
                "Remove it from `describe`, or give it a type in `types`.",
                column=name,
                remedy={"describe": [each for each in names if each != name], "exclude": [name]},
            )
            raise ParameterError(message, "describe", position)
    return encoders
