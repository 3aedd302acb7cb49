"""The number by which an export knows each label."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.core.cluster.predictor import NOISE
from app.core.types import Ints
from app.formats.table import Name
from app.service.inputs.labelling import Labelling

_UNLABELLED = -2
LARGEST_OWN_NUMBER = 2**31


@dataclass(frozen=True)
class Groups:
    """A number for each row of the table, which decides its colour in every picture."""

    numbers: Ints
    names: Mapping[int, str]
    number_of: Mapping[Name, int]
    """By the label."""

    @classmethod
    def of(cls, labels: Labelling, noise_label: Name | None = NOISE) -> "Groups":
        """Whole-number labels are their own numbers, so a cluster keeps its colour."""
        named = [name for name in labels.names if name != noise_label]
        own = all(isinstance(name, int) and 0 <= name < LARGEST_OWN_NUMBER for name in named)
        numbers = {name: int(name) if own else rank for rank, name in enumerate(named)}
        names = {n: f"Cluster {name}" if own else str(name) for name, n in numbers.items()}
        by_code = np.array([*(numbers.get(name, NOISE) for name in labels.names), _UNLABELLED])
        return cls(by_code[labels.codes], names | {NOISE: "Noise"}, numbers)

    @staticmethod
    def labelled(numbers: Ints) -> Ints:
        return np.flatnonzero(numbers != _UNLABELLED)
