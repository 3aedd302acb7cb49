"""How many bytes of callers' bodies a server holds at once.

Only bytes that have arrived count, and a body that has stalled gives way to one that needs room.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from app.errors import BusyError
from app.formats.payload import LARGE_PAYLOAD
from app.limits import MB
from app.server import metrics

# Small bodies are in memory, and must not be crowded out by the large ones on disk.
_SHARE_FOR_SMALL_BODIES = 0.1
# A body has stalled if it took longer than this over so many bytes.
_STALL_S, _STALL_BYTES = 2, 64_000


@dataclass(eq=False)
class Claim:
    give_up: Callable[[], None] | None = None
    """Ends the wait for the rest of the body. None once it has all arrived."""
    size: int = 0
    moved_at: float = field(default_factory=time.monotonic)


class Budget:
    def __init__(self, max_mb: float) -> None:
        self._max_mb = max_mb
        self._claims: set[Claim] = set()
        self._held = {True: 0, False: 0}
        """By whether the bodies are large."""
        metrics.BYTES_IN_FLIGHT.set_function(lambda: sum(self._held.values()))

    @contextmanager
    def claim(self) -> Iterator[Claim]:
        claim = Claim()
        self._claims.add(claim)
        try:
            yield claim
        finally:
            self._release(claim)
            self._claims.remove(claim)

    def grow(self, claim: Claim, size: int) -> None:
        if size // _STALL_BYTES > claim.size // _STALL_BYTES:
            claim.moved_at = time.monotonic()
        self._release(claim)
        self.require_room(size)
        claim.size = size
        self._held[size > LARGE_PAYLOAD] += size

    def require_room(self, size: int) -> None:
        is_large = size > LARGE_PAYLOAD
        most = self._max_mb * MB * (1 if is_large else _SHARE_FOR_SMALL_BODIES)
        # A body that is alone is let in, or no retry could ever succeed.
        while self._held[is_large] and self._held[is_large] + size > most:
            if not self._drop_one_that_stalled(is_large=is_large):
                raise BusyError(
                    f"The server holds as many bodies as its limit of {self._max_mb:g} MB allows "
                    "(COVEY_MAX_IN_FLIGHT_MB). Try again shortly."
                )

    def _drop_one_that_stalled(self, *, is_large: bool) -> bool:
        cutoff = time.monotonic() - _STALL_S
        for claim in self._claims:
            is_rival = claim.size and (claim.size > LARGE_PAYLOAD) == is_large
            if is_rival and claim.give_up and claim.moved_at < cutoff:
                claim.give_up()
                self._release(claim)
                return True
        return False

    def _release(self, claim: Claim) -> None:
        self._held[claim.size > LARGE_PAYLOAD] -= claim.size
        claim.size = 0
