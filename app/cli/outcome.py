"""What a command has to tell once its work is done."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from app.cli.terminal import Summary


@dataclass(frozen=True)
class Outcome:
    summary: Summary | None
    """With none, what `json` gives is printed as it is."""
    json: Callable[[], Iterable[bytes]]
    warnings: Sequence[str] = ()
    status: int = 0
