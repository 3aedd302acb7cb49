"""Rules as one expression in standard SQL."""

from collections.abc import Sequence

from app.core.rules.conditions import Condition, Value


def case(rules: Sequence[tuple[Sequence[Condition], int]]) -> str:
    """Take each rule's conditions and its cluster."""
    lines = (
        f"  WHEN {' AND '.join(map(_condition, conditions)) or '1 = 1'} THEN {cluster}"
        for conditions, cluster in rules
    )
    return "\n".join(["CASE", *lines, "END"]) + "\n"


def _condition(condition: Condition) -> str:
    cell, value = _quoted(condition.column, '"'), condition.value
    for code in condition.na_values:
        cell = f"NULLIF({cell}, {_literal(code)})"
    if value == []:
        tests = {"in": ("1 = 0", f"{cell} IS NULL"), "not in": (f"{cell} IS NOT NULL", "1 = 1")}
        return tests[condition.operator][condition.missing]
    given = f"({', '.join(map(_literal, value))})" if isinstance(value, list) else _literal(value)
    test = f"{cell} {condition.operator.upper()} {given}"
    return f"({test} OR {cell} IS NULL)" if condition.missing else test


def _literal(value: Value) -> str:
    return _quoted(value, "'") if isinstance(value, str) else repr(value).upper()


def _quoted(text: str, mark: str) -> str:
    """A NUL would end the statement early in some programs, and no database's text has one."""
    return mark + text.replace(mark, 2 * mark).replace("\0", "\ufffd") + mark
