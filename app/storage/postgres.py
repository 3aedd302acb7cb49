"""How Covey connects to PostgreSQL, directly or through a pooler in transaction mode.

Such a pooler gives each transaction any connection, so nothing here outlasts a transaction.
"""

import math
import re
from typing import Any
from urllib.parse import parse_qs, unquote

from app.settings import DATABASE_URL, Settings

# Without these, a call to a host that has vanished hangs for a quarter of an hour.
_DEFAULTS = {
    "application_name": "covey",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


def connect_arguments(settings: Settings) -> dict[str, Any]:
    """Return psycopg's arguments. Hosts may be listed as libpq has it, or as SQLAlchemy does."""
    url = settings.database_url and DATABASE_URL.fullmatch(settings.database_url.get_secret_value())
    assert url
    query = parse_qs(url["query"] or "")
    own = _hosts(url["hosts"].split(","))
    given = {name: unquote(url[name]) for name in ("user", "password", "dbname") if url[name]}
    given |= own | _hosts(",".join(query.pop("host", [])).split(","))
    given |= {name: values[-1] for name, values in query.items()}
    # Of several hosts, the first that answers may be a standby.
    writable = {"target_session_attrs": "read-write"} if "," in given.get("host", "") else {}
    return {**_DEFAULTS, **writable, **given, "prepare_threshold": None}


def _hosts(addresses: list[str]) -> dict[str, str]:
    hosts, ports = [], []
    for address in addresses:
        with_port = re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", address)
        hosts.append(unquote(with_port[1] if with_port else address).strip("[]"))
        ports.append(with_port[2] if with_port else "")
    return {name: ",".join(each) for name, each in (("host", hosts), ("port", ports)) if any(each)}


def limit_idle_time(seconds: float) -> str:
    """Return a transaction's first statement. A vanished host would keep its locks for hours."""
    milliseconds = min(math.ceil(seconds * 1e3), 2**31 - 1)
    return f"SET LOCAL idle_in_transaction_session_timeout = {milliseconds}"
