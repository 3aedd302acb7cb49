"""What a command has to tell once its work is done."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from app.cli.terminal import Summary


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    json: Callable[[], Iterable[bytes]]
    warnings: Sequence[str] = ()
    status: int = 0
