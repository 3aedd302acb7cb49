"""The labelled sets, and the score against them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale


@dataclass(frozen=True)
class Labelled:
    name: str
    rows: Any
    labellings: Any
    """A row for each reference. Noise is -1."""

    def score(self, labels: Any) -> float:
        """Return the best ARI against a reference, on the rows that it does not call noise."""
        labels = np.asarray(labels)
        return max(
            adjusted_rand_score(true[true >= 0], labels[true >= 0]) for true in self.labellings
        )


def suite(folder: Path) -> Iterator[Labelled]:
    for path in sorted((folder / "suite").glob("*.npz")):
        with np.load(path) as arrays:
            yield Labelled(path.stem, arrays["X"].astype(float), np.atleast_2d(arrays["labels"]))


def scaled_tables(folder: Path) -> Iterator[Labelled]:
    for found in suite(folder):
        if found.name.startswith("uci_"):
            yield Labelled(found.name, scale(found.rows), found.labellings)
    for name in "iris", "breast_cancer", "digits":
        rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield Labelled(name, scale(rows), classes[None])
    if (path := folder / "files" / "seeds_dataset.txt").exists():
        seeds = np.loadtxt(path)
        yield Labelled("seeds", scale(seeds[:, :-1]), seeds[None, :, -1])
    if (path := folder / "files" / "penguins.csv").exists():
        penguins = pd.read_csv(path).filter(regex="^species$|_mm$|_g$").dropna()
        species = pd.factorize(penguins.pop("species"))[0]
        yield Labelled("penguins", scale(penguins), species[None])
