"""Each endpoint's result as CSV."""

from collections.abc import Mapping
from typing import Any

from app.formats import csv
from app.service import cluster, reduce


def to_csv(plan: object, result: Mapping[str, Any]) -> bytes:
    if isinstance(plan, cluster.Plan):
        added = {"cluster": result["labels"]}
        if result.get("silhouette_samples"):
            added["silhouette"] = result["silhouette_samples"]
        return csv.with_rows(plan.chosen.table, added)
    if isinstance(plan, reduce.Plan):
        width = len(next(row for row in result["embedding"] if row is not None))
        prefix = "pc" if result["method"] == "pca" else result["method"]
        coordinates = {
            f"{prefix}{axis + 1}": [row and row[axis] for row in result["embedding"]]
            for axis in range(width)
        }
        return csv.with_rows(plan.chosen.table, coordinates)
    if result["kind"] == "select_k":
        return csv.write({name: [p[name] for p in result["curve"]] for name in result["curve"][0]})
    scores = result["scores"]
    values = [None if value is None else float(value) for value in scores.values()]
    return csv.write({"score": list(scores), "value": values})
