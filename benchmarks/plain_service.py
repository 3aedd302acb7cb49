"""The service that one would write in an afternoon: FastAPI over scikit-learn."""

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn import metrics
from sklearn.cluster import KMeans

app = FastAPI()


class Request(BaseModel):
    data: list[list[float]]
    n_clusters: int
    n_init: int | None = None
    scores: bool = True


class Result(BaseModel):
    labels: list[int]
    centroids: list[list[float]]
    inertia: float
    scores: dict[str, float]


@app.get("/health")
def health() -> str:
    return "ok"


@app.post("/cluster")
def cluster(request: Request) -> Result:
    rows = np.array(request.data)
    fit = KMeans(request.n_clusters, n_init=request.n_init or "auto", random_state=0).fit(rows)
    scorers = (
        metrics.silhouette_score,
        metrics.calinski_harabasz_score,
        metrics.davies_bouldin_score,
    )
    return Result(
        labels=fit.labels_.tolist(),
        centroids=fit.cluster_centers_.tolist(),
        inertia=fit.inertia_,
        scores={f.__name__: f(rows, fit.labels_) for f in scorers} if request.scores else {},
    )
