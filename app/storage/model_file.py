"""One version of a model as a file that can be carried elsewhere.

It is the stored archive, with the clusters' names in its header. The archive's comment is the
SHA-256 of all that comes before it, so that damage anywhere shows.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from app.errors import InvalidRequestError
from app.storage import archive
from app.storage.model_header import FORMAT, Json
from app.storage.models import HEADER_JSON

_DIGITS = 64


class NotAModelError(InvalidRequestError):
    def __init__(self) -> None:
        super().__init__(
            "The file is no archive of a Covey model, or was damaged or changed on its way. "
            "Get it again with `GET /models/{name}/archive`, and keep its bytes as they are."
        )


def pack(header: Json, arrays: Mapping[str, Any]) -> bytes:
    file = io.BytesIO(archive.pack(HEADER_JSON, json.dumps(header).encode(), arrays))
    with zipfile.ZipFile(file, "a") as members:
        members.comment = bytes(_DIGITS)
    content = file.getvalue()[:-_DIGITS]
    return content + _digest(content)


def unpack(content: bytes) -> tuple[Json, dict[str, Any]]:
    """Anyone can write a digest, so the caller must still check what this returns."""
    if content[-_DIGITS:] != _digest(memoryview(content)[:-_DIGITS]):
        raise NotAModelError
    try:
        header = json.loads(archive.json_in([content], HEADER_JSON) or b"")
        is_newer = header["format"] > FORMAT
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            # Covey compresses none, so this holds off a file that unpacks to far more.
            if sum(member.file_size for member in stored.zip.infolist()) > len(content):
                raise NotAModelError
            arrays = {name: stored[name] for name in stored if name != HEADER_JSON}
    except (ValueError, TypeError, KeyError, EOFError, RecursionError, zipfile.BadZipFile):
        raise NotAModelError from None
    if is_newer:
        raise InvalidRequestError("The model was saved by a newer Covey. Upgrade this one.")
    return header, arrays


def _digest(content: bytes | memoryview) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
