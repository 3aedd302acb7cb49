"""What one computation may use, and the refusal of what would take more."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.errors import TooLargeError

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes."""

    cells: int
    memory: int
    threads: int
    nesting: int = 32
    unpacked: int = 2_048 * MB
    columns: int = 1_000_000

    def require_cells(
        self, n_cells: int, holder: str, way_out: str, at: Sequence[str | int]
    ) -> None:
        if n_cells > self.cells:
            raise TooLargeError(
                f"{holder} holds {n_cells:,} cells, which is over the limit of {self.cells:,} "
                f"(COVEY_MAX_CELLS). {way_out}",
                at=at,
            )

    def require_memory(
        self, n_bytes: int, work: str, way_out: str, at: Sequence[str | int]
    ) -> None:
        if n_bytes > self.memory:
            raise TooLargeError(
                f"{work} needs about {_size(n_bytes)} of memory, and the limit is "
                f"{_size(self.memory)} (COVEY_MEMORY_LIMIT_MB). {way_out}",
                at=at,
            )


def _size(n_bytes: int) -> str:
    megabytes = n_bytes / MB
    return f"{megabytes / 1000:,.1f} GB" if megabytes >= 999 else f"{megabytes:.3g} MB"
