"""Settings, read from `COVEY_*` environment variables."""

import difflib
import importlib.util
import math
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal, Self

import psutil
from joblib import cpu_count
from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.limits import MB, Limits, cgroup_cores, cgroup_memory

_PREFIX = "COVEY_"
# The rest is for the server, the idle children and the page cache.
_MEMORY_SHARE_FOR_COMPUTING = 0.8
# Kubernetes sets variables such as COVEY_DATABASE_PORT, so only a near miss counts as a mistake.
_LIKENESS_OF_A_TYPO = 0.85

_ADDRESS = r"(?:\[[^\]/@]+\]|[^/@:,\[]*)(?::\d+)?"
DATABASE_URL = re.compile(
    r"postgres(?:ql)?(?:\+psycopg)?://(?:(?P<user>[^/@:]*)(?::(?P<password>[^/@]*))?@)?"
    rf"(?P<hosts>{_ADDRESS}(?:,{_ADDRESS})*)/(?P<dbname>[^/?]+)(?:\?(?P<query>.*))?"
)

DEFAULT_WORKSPACE = "default"
# In lower case, since some disks take two spellings for one folder.
WORKSPACE_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,62}$"
SOURCE_PATTERN = r"^(file:///.*|s3://[\w.-]+(/.*)?)$"

Amount = Annotated[float, Field(gt=0, le=1e10)]


def _cores() -> int:
    # joblib's count respects the CPU affinity, and a quota only on the topmost control group.
    return math.ceil(min(int(cpu_count()), cgroup_cores()))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    data_dir: Path = Path(".covey")
    database_url: SecretStr | None = None
    storage_url: str | None = None
    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = Field((), validate_default=False)
    keys_file: Path | None = None
    allow_anonymous: bool = False
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = Field((), validate_default=False)
    root_path: str = ""
    text_model: str | None = None
    sources: Annotated[tuple[str, ...], NoDecode] = Field((), validate_default=False)
    dask_scheduler: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    max_body_mb: Amount = 256
    max_in_flight_mb: Amount = 1_024
    max_unpacked_mb: Amount = Limits.unpacked / MB
    max_cells: PositiveInt = 100_000_000
    max_columns: PositiveInt = Limits.columns
    # A valid request may be 4 deep, and the parser stops at 200 by itself.
    max_nesting: int = Field(Limits.nesting, ge=4, le=200)
    memory_limit_mb: Amount | None = None
    min_free_disk_mb: NonNegativeFloat = 100
    max_queued_jobs: int = Field(1_000, gt=0, le=1_000_000_000)

    body_timeout_s: Amount = 120
    max_wait_s: Amount = 30
    sync_timeout_s: Amount = 60
    job_timeout_s: Amount = 3_600
    job_ttl_s: Amount = 86_400
    # Above the minute for which proxies keep a connection, or one could reuse it as it closes.
    keep_alive_s: PositiveInt = 75
    drain_s: int = Field(8, ge=0)
    takeover_s: float = Field(20, ge=1, le=86_400)
    orphan_age_s: Amount = 600

    threads: PositiveInt = Field(default_factory=_cores)
    sync_slots: PositiveInt = Field(default_factory=lambda: min(max(_cores(), 2), 4))
    job_slots: PositiveInt = Field(default_factory=lambda: min(max(_cores() // 2, 1), 2))

    @classmethod
    def load(cls) -> Self:
        """Return the settings, or end the process naming each bad one, but never its value."""
        faults = _misspelt(list(cls.model_fields)) + _unwritable()
        try:
            settings = cls()
        except ValidationError as error:
            faults += [
                f"{_PREFIX}{str(e['loc'][0]).upper()}: {e['msg'].removeprefix('Value error, ')}."
                for e in error.errors()
            ]
        if faults:
            sys.exit("\n".join(faults))
        return settings

    @property
    def has_keys(self) -> bool:
        return bool(self.api_keys or self.keys_file)

    def limits(self, *, is_alone: bool = False) -> Limits:
        """Return what one computation may use: of a server's, or one that `is_alone`."""
        if self.memory_limit_mb is None:
            # One more child checks large bodies.
            slots = 1 if is_alone else self.sync_slots + self.job_slots + 1
            usable = min(psutil.virtual_memory().total, cgroup_memory())
            memory = usable * _MEMORY_SHARE_FOR_COMPUTING / slots
        else:
            memory = self.memory_limit_mb * MB
        return Limits(
            # The limit on cells guards a server against its callers. Alone, memory is the limit.
            cells=self.max_cells if not is_alone or "max_cells" in self.model_fields_set else 2**62,
            memory=int(memory),
            threads=self.threads,
            columns=self.max_columns,
            nesting=self.max_nesting,
            unpacked=int(self.max_unpacked_mb * MB),
        )

    @field_validator("database_url")
    @classmethod
    def _postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None and not DATABASE_URL.fullmatch(url.get_secret_value()):
            raise ValueError(
                "Input should look like postgresql://user:password@host:5432/database, with any "
                "@ or / in the password percent-encoded"
            )
        return url

    @field_validator("storage_url")
    @classmethod
    def _s3(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"s3://[\w.-]+(/[\w.=-]+)*/?", url):
            raise ValueError("Input should look like s3://bucket or s3://bucket/folder")
        return url

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split(cls, given: str) -> list[str]:
        keys = [key.strip() for key in given.split(",") if key.strip()]
        if not keys or not all(re.fullmatch("[!-~]+", key) for key in keys):
            raise ValueError("Input should be keys in ASCII with no spaces, separated by commas")
        return keys

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _host_names(cls, given: str) -> list[str]:
        names = [each.strip().lower() for each in given.split(",") if each.strip()]
        if not all(re.fullmatch(r"[\w.-]+", each, re.ASCII) for each in names):
            raise ValueError(
                "Input should be names such as covey.example.com, with no scheme, port or "
                "wildcard, separated by commas"
            )
        return names

    @field_validator("sources", mode="before")
    @classmethod
    def _prefixes(cls, given: str) -> list[str]:
        prefixes = [each.strip() for each in given.split(",") if each.strip()]
        if not all(re.fullmatch(SOURCE_PATTERN, each) for each in prefixes):
            raise ValueError(
                "Input should be prefixes such as file:///data or s3://bucket/folder, separated "
                "by commas"
            )
        return prefixes

    @field_validator("dask_scheduler")
    @classmethod
    def _address(cls, given: str | None) -> str | None:
        if given is not None and not re.fullmatch(r"((tcp|tls)://)?[\w.:\[\]-]+:[0-9]{1,5}", given):
            raise ValueError("Input should look like tcp://host:8786")
        if given is not None and not importlib.util.find_spec("distributed"):
            raise ValueError('It needs the `dask` extra: pip install ".[dask]" in a clone')
        return given

    @field_validator("root_path")
    @classmethod
    def _prefix(cls, given: str) -> str:
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*/?", given, re.ASCII):
            raise ValueError("Input should be a path such as /covey")
        return given.rstrip("/")

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, given: str) -> str:
        return given.lower()


def _misspelt(fields: list[str]) -> list[str]:
    """Find variables that were surely meant as settings: COVEY_API_KEY would guard nothing."""
    given = {name.lower().removeprefix(_PREFIX.lower()): name for name in os.environ}
    return [
        f"{name}: There is no such setting. Did you mean {_PREFIX}{nearest.upper()}?"
        for field, name in given.items()
        if name.startswith(_PREFIX) and field not in fields
        for nearest in difflib.get_close_matches(field, fields, 1, _LIKENESS_OF_A_TYPO)
    ]


def _unwritable() -> list[str]:
    """Find the folders that a read-only root takes away, before a library trips over them."""
    faults = []
    # With no folder, `tempfile` tries each of the usual ones.
    folders: dict[str, str | None] = {"TMPDIR": None}
    if cache := os.environ.get("NUMBA_CACHE_DIR"):
        folders["NUMBA_CACHE_DIR"] = cache
    for name, folder in folders.items():
        try:
            if folder:
                Path(folder).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            faults.append(f"{name}: It should be a writable folder. {error.strerror}.")
    return faults
