"""How an algorithm says how far it has come."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share of the work done, from 0 to 1, and the name of the current stage."""


def silent(fraction: float, stage: str) -> None:
    """Report to nobody."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Return the callback for a stage that takes the whole from `start` to `end`."""
    return lambda fraction, stage: progress(start + fraction * (end - start), stage)
