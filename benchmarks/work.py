"""What a benchmark is made of."""

import functools
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from app.server.caller import ANONYMOUS
from app.service.endpoints import Target

COVEY = "Covey"
SCIKIT_LEARN = "scikit-learn"


@dataclass(frozen=True)
class Work:
    name: str
    data: Callable[[int], Any]
    """Makes the input, at a multiple of its usual number of rows."""
    contenders: Mapping[str, Callable[[Any], Any]]
    """Each takes the input and returns an answer. Each runs in a process of its own."""
    quality: Callable[[Any, Any, Any], str]
    """Judges an answer, given the input, the answer, and Covey's."""
    scales: tuple[int, ...] = (1, 10)
    """The multiples of the rows at which Covey's growth is measured."""
    warm_up_rows: int = 300


def blobs(n_rows: int, n_columns: int, n_groups: int, reach: float = 3) -> tuple[Any, Any]:
    """Return unit Gaussians about centers that are uniform within `reach`, and each row's group."""
    rng = np.random.default_rng(0)
    groups = rng.integers(n_groups, size=n_rows)
    rows = rng.standard_normal((n_rows, n_columns))
    rows += rng.uniform(-reach, reach, (n_groups, n_columns))[groups]
    return rows, groups


def planes(n_rows: int, n_columns: int, n_groups: int = 60) -> tuple[Any, Any]:
    """Return rows like embeddings, and their groups: each is a noisy plane of 12 dimensions."""
    rng = np.random.default_rng(0)
    groups = rng.integers(n_groups, size=n_rows)
    rows = rng.standard_normal((n_rows, n_columns))
    rows *= 0.3
    for group in range(n_groups):
        members = np.flatnonzero(groups == group)
        center, axes = rng.standard_normal(n_columns), rng.standard_normal((12, n_columns))
        rows[members] += 0.5 * center + 0.25 * rng.standard_normal((len(members), 12)) @ axes
    return rows, groups


def covey(target: Target, **body: Any) -> Any:
    """Call the service layer as a child does once it has decoded a body."""
    from app.service import pipeline

    return pipeline.run(pipeline.plan(target, body, _context()))


def forget(model: str) -> None:
    _context().models.delete(model, None)


@contextmanager
def uploaded(path: Path) -> Iterator[str]:
    """Store a file as POST /datasets does, and give its id."""
    from app.service.datasets import create
    from app.service.schemas.datasets import validate_form
    from app.storage import datasets

    create(
        dataset := datasets.new_id(), validate_form({"file": path.read_bytes()}), None, _context()
    )
    yield dataset
    datasets.delete(_context().store, dataset)


@functools.cache
def _context() -> Any:
    from app.server.compute import tasks
    from app.settings import Settings

    folder = Path(tempfile.gettempdir()) / "covey-benchmarks"
    settings = Settings(data_dir=folder, max_cells=10**10, memory_limit_mb=10**6)
    return tasks.prepare_process(settings)(ANONYMOUS)
