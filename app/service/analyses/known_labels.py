"""`known_labels`: a request's labels for some rows, matched to its points."""

from dataclasses import dataclass

import numpy as np

from app.core.cluster.base import Clusterer
from app.core.cluster.kmeans import KMeans
from app.core.errors import Message, ParameterError, quote
from app.core.supervision.known_labels import KnownLabels
from app.core.types import Ints
from app.service.inputs.data import Data
from app.service.inputs.labelling import Labelling

LONGEST_NAME = 200


@dataclass(frozen=True)
class Guide:
    known: KnownLabels
    names: list[str]

    @classmethod
    def of(cls, given: Labelling | None, data: Data, method: Clusterer) -> "Guide | None":
        """There is none if no row has a label."""
        if given is None or given.codes.max() < 0:
            return None
        if isinstance(method, KMeans) and (method.min_size or method.max_size):
            cause, remedy = (
                "Size limits could part rows of one label.",
                {"min_size": None, "max_size": None},
            )
            raise ParameterError(Message(cause, "Remove them.", remedy=remedy), "known_labels")
        codes = data.features.of_kept_rows(given.codes)
        if lost := np.setdiff1d(given.codes[given.codes >= 0], codes).tolist():
            cause = (
                f"Every row with the label {quote(given.names[lost[0]])} is dropped for its gaps."
            )
            message = Message(cause, 'Use `"missing": "mean"`.', remedy={"missing": "mean"})
            raise ParameterError(message, "known_labels")
        asked = vars(method)
        least = asked["n_clusters"] or asked.get("k_min") or 1
        ks = range(least, (asked["n_clusters"] or asked.get("k_max") or len(codes)) + 1)
        known = KnownLabels.of(data.points, codes, ks, lambda row: quote(data.row_name(row)))
        return cls(known, [str(name)[:LONGEST_NAME] for name in given.names])

    def names_for(self, labels: Ints) -> dict[int, str]:
        """Return the name of each cluster that has one."""
        codes, rows = np.unique(self.known.labels, return_index=True)
        return {
            labels.item(row): self.names[code]
            for code, row in zip(codes, rows, strict=True)
            if code >= 0
        }
