"""The log's record of each change to what is stored. The server's formatter adds the key's name."""

import logging

LOG = logging.getLogger(__name__)


def record(action: str, **touched: str | int | None) -> None:
    """Take names, numbers and ids, and never a cell."""
    LOG.info("Storage changed", extra={"fields": {"action": action, **touched}})
