"""The models that this child has used lately, so that a prediction need not read its model."""

from app.limits import MB
from app.service.models.model import Model, from_stored
from app.storage.models import Header, ModelStore, Version

# The latest model stays, however large it is.
_MOST_BYTES = 200 * MB
_MOST_MODELS = 100

_recent: dict[tuple[Version, str], tuple[Header, Model, int]] = {}
"""With each one's bytes, least recently used first."""


def load(models: ModelStore, version: Version) -> tuple[Header, Model]:
    key = version, models.tag(version)
    if key in _recent:
        _recent[key] = _recent.pop(key)
    else:
        header, arrays = models.load(version)
        n_bytes = sum(array.nbytes for array in arrays.values())
        while _recent and not _has_room_for(n_bytes):
            del _recent[next(iter(_recent))]
        _recent[key] = header, from_stored(header["layout"], arrays), n_bytes
    return _recent[key][:2]


def _has_room_for(n_bytes: int) -> bool:
    held = sum(size for _, _, size in _recent.values())
    return len(_recent) < _MOST_MODELS and held + n_bytes <= _MOST_BYTES
