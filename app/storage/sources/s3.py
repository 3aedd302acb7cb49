"""A source's objects in S3.

Another program chose their keys. Neither obstore nor pyarrow reads one that holds `//`.
"""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import botocore.session
import cachetools.func
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    IncompleteReadError,
    ReadTimeoutError,
    ResponseStreamingError,
)
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from app.errors import UnavailableError

_ATTEMPTS, _CONNECTIONS = 3, 32
_CUT_SHORT = IncompleteReadError, ReadTimeoutError, ResponseStreamingError


class ReplacedError(Exception):
    """The file is no longer the one that was listed."""


class DeniedError(UnavailableError):
    """The keys may not do this, though they may be good for something else."""


class Entry(NamedTuple):
    key: str
    size: int
    tag: str


def head(bucket: str, key: str) -> Entry:
    with _as_ours():
        found = _client().head_object(Bucket=bucket, Key=key)
    return Entry(key, found["ContentLength"], found["ETag"])


def entries(bucket: str, prefix: str) -> Iterator[Entry]:
    """Each thousand takes a request, which is made only when they are reached."""
    with _as_ours():
        for page in (
            _client().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        ):
            for found in page.get("Contents", ()):
                yield Entry(found["Key"], found["Size"], found["ETag"])


class Object(io.RawIOBase):
    """Each read is a request that fails unless the tag is still the same."""

    def __init__(self, bucket: str, entry: Entry) -> None:
        self._bucket, self._entry, self._position = bucket, entry, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._entry.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = self._entry.size if size < 0 else min(start + size, self._entry.size)
        with _as_ours():
            return self._fetch(start, self._position) if start < self._position else b""

    # botocore tries again only until an answer's body begins.
    @retry(retry=retry_if_exception_type(_CUT_SHORT), stop=stop_after_attempt(2), reraise=True)
    def _fetch(self, start: int, stop: int) -> bytes:
        key, _, tag = self._entry
        wanted = f"bytes={start}-{stop - 1}"
        answer = _client().get_object(Bucket=self._bucket, Key=key, Range=wanted, IfMatch=tag)
        return bytes(answer["Body"].read())


@cachetools.func.lru_cache
def _client() -> Any:
    """The keys and the endpoint come from the usual AWS_* variables."""
    config = Config(
        region_name=os.environ.get("AWS_REGION") or None,
        connect_timeout=3,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
        max_pool_connections=_CONNECTIONS,
        # A range has no checksum, and some servers send the whole object's with it.
        response_checksum_validation="when_required",
    )
    return botocore.session.get_session().create_client("s3", config=config)


@contextmanager
def _as_ours() -> Iterator[None]:
    advice = "on any Dask workers too. Then try again."
    try:
        yield
    except ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        # A proxy's refusal may have any body.
        code = error.response.get("Error", {}).get("Code", "no code")
        if status == 404 and code != "NoSuchBucket":
            raise FileNotFoundError from None
        if status == 412:
            raise ReplacedError from None
        raise (DeniedError if status == 403 else UnavailableError)(
            f"S3 answered {status} ({code}) for the source. Check that the bucket exists and that "
            f"the AWS keys may list and read it, {advice}"
        ) from None
    except BotoCoreError as error:
        raise UnavailableError(
            f"Covey could not ask S3 for the source ({type(error).__name__}). Check that S3 is "
            f"up, and the AWS_* variables, {advice}"
        ) from None
