"""Rules that repeat a clustering."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal, Self

from pydantic import Field

from app.core.phrases import percent
from app.core.rules.conditions import RuleTree
from app.service.schemas.base import Model


class RuleCondition(Model):
    """A test of one cell."""

    column: str = Field(description="The column's name.")
    operator: Literal["<", ">=", "in", "not in"] = Field(description="How it is compared.")
    value: int | float | str | list[int | float | str | bool] = Field(
        description="A number, a day as 2024-12-31, or for `in` and `not in` a list of cells."
    )
    missing: bool = Field(description="Whether a gap meets the condition.")
    na_values: list[int | float | str | bool] = Field(description="Cells that count as gaps.")


class Rule(Model):
    """A row that meets all the conditions is in the cluster."""

    cluster: int = Field(description="The cluster's number, or -1 for noise.")
    conditions: list[RuleCondition] = Field(description="All of them have to hold.")
    text: str = Field(description="The conditions in words.")


class Rules(Model):
    """Conditions on the raw columns. Every row meets exactly one rule."""

    fidelity: float | None = Field(
        description="The share of rows, not used to make the rules, to which they give the model's "
        "label. `null` with under five rows."
    )
    columns: list[str] = Field(description="The columns that the rules use.")
    rules: list[Rule] = Field(description="By cluster.")

    @classmethod
    def of(cls, tree: RuleTree, cluster_ids: Sequence[int]) -> Self:
        rules = (
            Rule(
                cluster=[*cluster_ids, -1][leaf.cluster],
                conditions=[RuleCondition(**asdict(each)) for each in leaf.conditions],
                text=leaf.text,
            )
            for leaf in tree.leaves
        )
        in_order = sorted(rules, key=lambda rule: rule.cluster)
        return cls(fidelity=tree.fidelity, columns=tree.columns, rules=in_order)

    def sentences(self) -> list[str]:
        if self.fidelity is None:
            return []
        share = percent(self.fidelity)
        return [f"The rules give the same cluster to {share} of rows that they were not made from."]
