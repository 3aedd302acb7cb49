"""The keys of COVEY_API_KEYS, and those of a file that may change while the service runs."""

import hashlib
import logging
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.errors import StartError
from app.server.caller import Caller, Role
from app.server.jobs.periodic import Round
from app.settings import DEFAULT_WORKSPACE, SOURCE_PATTERN, WORKSPACE_PATTERN, Settings

_log = logging.getLogger(__name__)

LONGEST_NAME = 100
_INTERVAL_S = 0.5
_HEADER = re.compile(r"^[ \t]*\[", re.M)
_KEY_HEADER = re.compile(r"^[ \t]*\[\[\s*keys\s*]]", re.M)
_WorkspaceName = Annotated[str, Field(pattern=WORKSPACE_PATTERN)]
_EXPECTED = {
    "name": f"`name` should be text of 1 to {LONGEST_NAME} characters",
    "workspace": "`workspace` should be a name in lower-case letters, digits, - and _",
    "[key]": "A workspace's name should be in lower-case letters, digits, - and _",
    "role": '`role` should be "predict" or "write"',
    "sha256": "`sha256` should be the 64 hexadecimal digits that `covey keys new` prints",
    "sources": "`sources` should list prefixes such as file:///data or s3://bucket/folder",
}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Entry(_Table):
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    workspace: _WorkspaceName
    role: Role = "write"
    sha256: str = Field(pattern="^[0-9a-fA-F]{64}$")


class _Workspace(_Table):
    sources: list[Annotated[str, Field(pattern=SOURCE_PATTERN)]] = []


class _File(_Table):
    keys: list[Entry] = []
    workspaces: dict[_WorkspaceName, _Workspace] = {}


def digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._path = settings.keys_file
        self._plain = [digest(key.get_secret_value().encode()) for key in settings.api_keys]
        self._applied = self._seen = _read(self._path) if self._path else b""
        self._callers = self._parsed(self._seen)

    def find(self, key: bytes) -> Caller | None:
        """Only a digest is compared, so the time taken tells nothing of a key."""
        return self._callers.get(digest(key))

    def rounds(self) -> Iterator[Round]:
        if self._path:
            yield _INTERVAL_S, [self._reload]

    def _reload(self) -> None:
        assert self._path is not None
        before, self._seen = self._seen, _read(self._path)
        # A file that is being written may be valid, and lack most of its keys.
        if self._seen != before or self._seen == self._applied:
            return
        self._applied = self._seen
        try:
            self._callers = self._parsed(self._seen)
            _log.info("COVEY_KEYS_FILE has changed, and was read again")
        except StartError as error:
            _log.error("%s The last good file stays in force.", error)

    def _parsed(self, content: bytes | str) -> dict[str, Caller]:
        if isinstance(content, str):
            raise StartError(f"COVEY_KEYS_FILE: {self._path} cannot be read: {content}.")
        file = _validated(content.decode("utf-8-sig", errors="replace"))
        sources = {name: tuple(each.sources) for name, each in file.workspaces.items()}
        plain = {
            each: Caller(f"COVEY_API_KEYS[{n}]", sources=sources.get(DEFAULT_WORKSPACE, ()))
            for n, each in enumerate(self._plain)
        }
        return plain | {
            key.sha256.lower(): Caller(
                key.name, key.workspace, key.role, sources.get(key.workspace, ())
            )
            for key in file.keys
        }


def _read(path: Path) -> bytes | str:
    """Return the content, or why there is none."""
    try:
        return path.read_bytes()
    except OSError as error:
        return str(error.strerror)


def _validated(text: str) -> _File:
    """A refusal quotes no value, since someone may have pasted a key itself."""

    def refusal(place: Sequence[str | int], cause: str) -> StartError:
        return StartError(f"COVEY_KEYS_FILE, line {_line_of(place, text)}: {cause}.")

    try:
        file = _File.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        cause = str(error).replace("end of document", f"line {len(text.splitlines())}")
        raise StartError(f"COVEY_KEYS_FILE is not TOML: {cause}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place, cause = fault["loc"], "Covey knows no such entry, or it is of the wrong kind"
        field = next((each for each in place[2:] if each in _EXPECTED), None)
        if fault["type"] == "missing":
            cause = f"This key has no `{place[-1]}`"
        elif field and fault["type"] != "extra_forbidden":
            cause = _EXPECTED[str(field)]
        raise refusal(place, cause) from None
    digests = [key.sha256.lower() for key in file.keys]
    for at, each in enumerate(digests):
        if digests.index(each) < at:
            raise refusal(("keys", at, "sha256"), "An earlier key has this `sha256`. Remove one")
    return file


def _line_of(place: Sequence[str | int], text: str) -> int:
    """tomllib keeps no positions, so each step of the path is looked for after the one before."""
    start = 0
    for depth, step in enumerate(place):
        # A field is looked for in its own table alone, and a table's name in the headers first.
        next_header = _HEADER.search(text, start + 1)
        end = next_header.start() if next_header and depth > 1 else len(text)
        if isinstance(step, int):
            found = list(_KEY_HEADER.finditer(text))[step:] if place[0] == "keys" else []
        else:
            word = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(step)}[\"']?\s*[]=.]", re.M)
            found = sorted(word.finditer(text, start, end), key=lambda each: "[" not in each[0])
        start = found[0].start() if found else start
    return text.count("\n", 0, start) + 1
