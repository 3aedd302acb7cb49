"""How many bytes of callers' bodies a server holds at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app import metrics
from app.errors import BusyError
from app.limits import MB
from app.messages import LARGE_PAYLOAD

# Small bodies are in memory, and must not be crowded out by the large ones on disk.
_SHARE_FOR_SMALL_BODIES = 0.1


class Budget:
    def __init__(self, max_mb: float) -> None:
        self._max_mb = max_mb
        self._held = {True: 0, False: 0}
        """By whether the bodies are large."""
        metrics.BYTES_IN_FLIGHT.set_function(lambda: sum(self._held.values()))

    @contextmanager
    def claim(self) -> Iterator[Callable[[int], None]]:
        """Yield a function that raises one body's claim to a size, or refuses to."""
        claimed = 0

        def raise_to(size: int) -> None:
            nonlocal claimed
            if size > claimed:
                self._held[claimed > LARGE_PAYLOAD] -= claimed
                claimed = 0
                self._take(size)
                claimed = size

        try:
            yield raise_to
        finally:
            self._held[claimed > LARGE_PAYLOAD] -= claimed

    def _take(self, size: int) -> None:
        is_large = size > LARGE_PAYLOAD
        most = self._max_mb * MB * (1 if is_large else _SHARE_FOR_SMALL_BODIES)
        # A body that is alone is let in, or no retry could ever succeed.
        if self._held[is_large] and self._held[is_large] + size > most:
            raise BusyError(
                f"The server holds as many bodies as its limit of {self._max_mb:g} MB allows "
                "(COVEY_MAX_IN_FLIGHT_MB). Try again shortly."
            )
        self._held[is_large] += size
