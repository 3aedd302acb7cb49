"""The types of column, each a class in the module of its name.

This module imports none of them, so that a process that does no arithmetic can list them.
"""

import functools
import pkgutil
from typing import Any

# In the order in which they are asked to detect a column. A category is what no other one claims.
COLUMN_TYPES = (
    "sparse",
    "vector",
    "flag",
    "date",
    "longitude",
    "number",
    "duration",
    "ordinal",
    "tags",
    "text",
    "category",
)
NAMED_TYPES = tuple(name for name in COLUMN_TYPES if name not in ("sparse", "vector", "ordinal"))
"""Those that a caller can give by name. A matrix has one type, and an ordinal needs levels."""


@functools.cache
def column_type(name: str) -> Any:
    """Return the subclass of `ColumnEncoder`."""
    if name not in COLUMN_TYPES:
        raise KeyError(name)
    return pkgutil.resolve_name(f"{__name__}.{name}:{name.title()}")
