"""How Covey connects to PostgreSQL, directly or through a pooler in transaction mode.

Such a pooler gives each transaction any connection, so nothing here outlasts a transaction.
"""

import math
from typing import Any

from psycopg.conninfo import conninfo_to_dict

from app.settings import Settings

# Without these, a call to a host that has vanished hangs for a quarter of an hour.
_DEFAULTS = {
    "application_name": "covey",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


def connect_arguments(settings: Settings) -> dict[str, Any]:
    """Return psycopg's arguments. libpq reads the URL, so every form of it works."""
    assert settings.database_url is not None
    given = conninfo_to_dict(settings.database_url.get_secret_value())
    # Of several hosts, the first that answers may be a standby.
    writable = {"target_session_attrs": "read-write"} if "," in str(given.get("host")) else {}
    return {**_DEFAULTS, **writable, **given, "prepare_threshold": None}


def limit_idle_time(settings: Settings) -> str:
    """Return a transaction's first statement. A vanished host would keep its locks for hours."""
    return f"SET LOCAL idle_in_transaction_session_timeout = {math.ceil(settings.takeover_s * 1e3)}"
