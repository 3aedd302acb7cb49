"""A job's progress as one line that is written over, which terminals and notebooks both show."""

import sys
from collections.abc import Mapping
from typing import Any

_WIDTH, _LINE = 24, 70


def can_be_shown() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def show(progress: Mapping[str, Any]) -> None:
    bar = ("#" * round(progress["fraction"] * _WIDTH)).ljust(_WIDTH, ".")
    _write(f"[{bar}] {progress['fraction']:4.0%} {progress['stage']}")


def clear() -> None:
    _write("")


def _write(text: str) -> None:
    print(text[:_LINE].ljust(_LINE), end="\r", file=sys.stderr, flush=True)
