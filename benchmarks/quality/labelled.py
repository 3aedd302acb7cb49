"""Every labelled set in a folder, as the request that a user would send for it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.work import covey, uploaded

FOLDERS: dict[str, dict[str, Any]] = {
    "numeric": {"prepare": "auto"},
    "named": {"prepare": "auto"},
    "tables": {"prepare": "auto"},
    "shapes": {},
    "suite": {},
    "wide": {},
    "text": {"prepare": "auto"},
    "languages": {"prepare": "auto"},
    "counts": {"prepare": "auto"},
    "series": {"metric": "dtw", "scale": "rows"},
}


@dataclass(frozen=True)
class LabelledSet:
    path: Path
    is_held_out: bool

    @property
    def folder(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.folder}/{self.path.stem}"

    @cached_property
    def rows(self) -> Any:
        """None for a file that is uploaded."""
        return np.load(self.path)["X"].astype(float) if self.path.suffix == ".npz" else None

    @cached_property
    def labellings(self) -> Any:
        """A row for each reference. Noise is -1."""
        if self.rows is not None:
            return np.atleast_2d(np.load(self.path)["labels"])
        return pd.factorize(pd.read_csv(self.path, usecols=["class"])["class"])[0][None]

    @contextmanager
    def request(self) -> Iterator[dict[str, Any]]:
        fields = {"method": "auto", "scores": False} | FOLDERS[self.folder]
        if self.rows is not None:
            yield fields | {"data": self.rows}
            return
        with uploaded(self.path) as dataset:
            yield fields | {"dataset": dataset, "exclude": ["class"]}

    def cluster(self, **fields: Any) -> Any:
        with self.request() as request:
            return covey("cluster", **request | fields)

    def score(self, labels: Any) -> float:
        """Return the best ARI against a reference, on the rows that it does not call noise.

        Rows that were set aside count as one more cluster.
        """
        labels = np.array([-1 if label is None else label for label in labels])
        return max(
            adjusted_rand_score(true[true >= 0], labels[true >= 0]) for true in self.labellings
        )


def every_set(folder: Path) -> list[LabelledSet]:
    """In each folder every third source is held out, and it is then so in all the folders."""
    is_held_out: dict[str, bool] = {}
    sets = []
    for name in FOLDERS:
        paths = [path for path in sorted((folder / name).glob("*.*")) if path.stem != "INDEX"]
        new = sorted(set(map(_source, paths)) - is_held_out.keys())
        is_held_out |= {source: number % 3 == 1 for number, source in enumerate(new)}
        sets += [LabelledSet(path, is_held_out[_source(path)]) for path in paths]
    return sets


def _source(path: Path) -> str:
    """Sets of one source share the start of their names."""
    stem = re.sub(r"^(text|uci|fcps|graves|other|sipu|wut)_", "", path.stem.lower())
    return re.sub(r"[^a-z]", "", stem)[:4]
