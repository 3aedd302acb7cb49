"""Which places may be read: those under a workspace's prefixes, but never Covey's own."""

import os
import re
from dataclasses import dataclass
from urllib.parse import unquote

from app.errors import ForbiddenError, InvalidRequestError
from app.settings import DEFAULT_WORKSPACE, Settings

_URI = re.compile(r"file://(?:localhost)?(?P<path>/.*)|s3://(?P<bucket>[\w.-]+)(?:/(?P<key>.*))?")
_OWN_FOLDERS = ("jobs", "datasets", "models", "probes", "workspaces")


@dataclass(frozen=True)
class Location:
    """A file or a folder. On a disk its path is absolute and has no links."""

    bucket: str | None
    path: str

    @classmethod
    def of(cls, uri: str) -> "Location":
        if not (found := _URI.fullmatch(uri)) or not unquote(uri).isprintable():
            message = "`uri` should look like file:///data/events or s3://bucket/events/."
            raise InvalidRequestError(message, at=["uri"])
        if found["path"]:
            return cls.on_disk(unquote(found["path"]))
        return cls(found["bucket"], (found["key"] or "").rstrip("/"))

    @classmethod
    def on_disk(cls, path: str | os.PathLike[str]) -> "Location":
        return cls(None, os.path.realpath(path))

    def joined(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path and name else self.path or name

    def holds(self, other: "Location") -> bool:
        """Whole names are compared, so that `events` does not hold `events-private`."""
        is_below = self.path in ("", "/") or f"{other.path}/".startswith(f"{self.path}/")
        return self.bucket == other.bucket and is_below

    def merged(self) -> "Location":
        """To Amazon `a//b` is a key of its own, but other servers take it for `a/b`."""
        path = "/".join(filter(None, self.path.split("/")))
        return Location(self.bucket, path) if self.bucket else self


@dataclass(frozen=True)
class Access:
    allowed: tuple[str, ...] = ()
    own: tuple[Location, ...] = ()
    setting: str = "COVEY_SOURCES"

    @classmethod
    def of(cls, settings: Settings, workspace: str, sources: tuple[str, ...]) -> "Access":
        """Take the workspace's `sources` from the keys file."""
        own = [Location.on_disk(settings.data_dir), Location.on_disk(settings.data_dir / "store")]
        if settings.storage_url:
            root = Location.of(settings.storage_url)
            # At the top of a bucket, Covey has only its own folders.
            folders = [root.path] if root.path else _OWN_FOLDERS
            own += [Location(root.bucket, folder) for folder in folders]
        if workspace == DEFAULT_WORKSPACE:
            return cls(settings.sources + sources, tuple(own))
        return cls(sources, tuple(own), "this workspace's `sources` in COVEY_KEYS_FILE")

    def require(self, location: Location, subject: str = "This place") -> None:
        """The refusal says nothing of whether the place exists."""
        if not self.allowed:
            message = (
                f"This service reads no sources. Its operator can name some in {self.setting}."
            )
            raise ForbiddenError(message)
        # A proxy or a server might take `..` in a key as a step up.
        has_steps = {".", ".."} & set(unquote(location.path).split("/"))
        if has_steps or not any(Location.of(each).holds(location) for each in self.allowed):
            raise ForbiddenError(
                f"{subject} is not under {self.setting}. Use one that is, or ask the service's "
                "operator to add it."
            )
        if any(own.holds(location.merged()) or location.merged().holds(own) for own in self.own):
            raise ForbiddenError(
                f"{subject} holds Covey's own storage, or lies in it. Use a folder apart from that."
            )
