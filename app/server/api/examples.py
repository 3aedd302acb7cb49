"""The named examples in Swagger UI. Each succeeds as it stands, or with an upload's id."""

from collections.abc import Iterable
from typing import Any

from app.service.endpoints import Endpoint
from app.service.registry import CLUSTERERS, REDUCERS, Method

UPLOAD_ID = "paste-the-id-of-your-upload"

_POINTS = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 10], [10, 9]]
_TWO_TRIANGLES = [
    [0, 1, 1, 0, 0, 0],
    [1, 0, 1, 0, 0, 0],
    [1, 1, 0, 1, 0, 0],
    [0, 0, 1, 0, 1, 1],
    [0, 0, 0, 1, 0, 1],
    [0, 0, 0, 1, 1, 0],
]
_CUSTOMERS = {
    "columns": ["customer_id", "joined", "plan", "size", "spend", "calls"],
    "data": [
        [101 + n, f"{2024 - 4 * (n % 2)}-0{1 + n % 9}-15", plan, size, spend, calls]
        for n, (plan, size, spend, calls) in enumerate(
            zip(
                ["basic", "premium"] * 12,
                ["small", "large", "small", "large", "medium", "large"] * 4,
                [20, 900, 35, 2400, 28, 1300, 15, 800, None, 5200, 42, 1100] * 2,
                [1, 7, 0, 9, 2, 8, 1, 6] * 3,
                strict=True,
            )
        )
    ],
}
_MESSAGES = [
    "My card was declined at the shop",
    "I forgot my password and cannot log in",
    "The shop charged my card twice",
    "The link to reset my password has expired",
    "Why was my card charged and then declined?",
    "I cannot log in after the password reset",
]
_PLACES = {
    "columns": ["lat", "lon"],
    "index": ["Suva", "Apia", "Nukualofa", "Oslo", "Stockholm", "Helsinki"],
    "data": [
        [-18.1, 178.4],
        [-13.8, -171.8],
        [-21.1, -175.2],
        [59.9, 10.8],
        [59.3, 18.1],
        [60.2, 24.9],
    ],
}
_LOG = {
    "columns": ["customer", "day", "spend"],
    "data": [
        [f"c{who}", f"2024-{month:02}-15", (5 + who) * (10 if month == 12 and who % 2 else 1)]
        for who in range(6)
        for month in range(9, 13)
    ],
}
_SERIES = [
    [0] * at + bump + [0] * (6 - at) for at in (1, 2, 3) for bump in ([1, 3, 1, 0], [3, 0, 0, 3])
]
_SURVEY = {
    "columns": ["rating", "genres", "newsletter", "region"],
    "data": [
        [5, ["jazz", "soul"], "x", "North"],
        [4, ["soul", "blues"], "x", "South"],
        [99, ["jazz"], "x", "North"],
        [1, ["rock", "punk"], None, "South"],
        [2, ["punk"], None, "South"],
        [1, ["rock"], None, "North"],
    ],
}


def _example(summary: str, **body: object) -> dict[str, Any]:
    return {"summary": summary, "value": body}


EXAMPLES: dict[Endpoint, dict[str, dict[str, Any]]] = {
    "cluster": {
        "kmeans": _example(
            "k-means on Iris, scored against its species",
            dataset="iris",
            method="kmeans",
            n_clusters=3,
            labels_true="target",
        ),
        "auto": _example(
            "Let Covey choose the method and the number of clusters",
            dataset="iris",
            method="auto",
        ),
        "default": _example("Say nothing but the rows", **_CUSTOMERS),
        "ensemble": _example(
            "The vote of `auto`, for a number of clusters that you give",
            dataset="iris",
            method="ensemble",
            n_clusters=3,
        ),
        "auto_prepared": _example(
            "A raw table: prepare it, find its segments and describe them",
            method="auto",
            prepare="auto",
            k_max=6,
            include=["profiles", "outliers", "levels"],
            **_CUSTOMERS,
        ),
        "auto_uploaded": _example(
            "Your own file: send it to POST /datasets, and paste the answer's id as `dataset`",
            dataset=UPLOAD_ID,
            method="auto",
            prepare="auto",
            include=["profiles"],
        ),
        "survey": _example(
            "Tags, ticks and a code for no value, with the segments by region",
            n_clusters=2,
            prepare="auto",
            na_values={"rating": [99]},
            describe=["region"],
            include=["profiles", "breakdowns"],
            **_SURVEY,
        ),
        "log": _example(
            "A log of purchases, with one row for each customer",
            group_by="customer",
            n_clusters=2,
            prepare="auto",
            **_LOG,
        ),
        "pivot": _example(
            "The same customers by the shape of their spending over time",
            group_by="customer",
            pivot={"columns": "day", "values": "spend"},
            scale="rows",
            n_clusters=2,
            include=["profiles"],
            **_LOG,
        ),
        "series": _example(
            "Series whose shapes are shifted in time",
            data=_SERIES,
            method="kmedoids",
            metric="dtw",
            window=0.2,
            n_clusters=2,
        ),
        "counts": _example(
            "Counts, by their proportions and not their totals",
            data=[[9, 1, 0], [80, 15, 5], [1, 2, 7], [10, 30, 90]],
            scale="counts",
            n_clusters=2,
        ),
        "kmeans_text": _example(
            "Free text: topics with their keywords",
            data=[{"message": message} for message in _MESSAGES],
            prepare="auto",
            n_clusters=2,
            include=["profiles"],
        ),
        "kmeans_prepared_by_hand": _example(
            "k-means with your own types, transforms and weights",
            n_clusters=2,
            features=["plan", "size", "spend"],
            types={"plan": "category", "size": {"ordinal": ["small", "medium", "large"]}},
            transforms={"spend": "log"},
            column_weights={"spend": 2},
            sample_weight="calls",
            describe=["joined"],
            missing="median",
            scale="standard",
            include=["profiles"],
            **_CUSTOMERS,
        ),
        "kmeans_limited": _example(
            "k-means with clusters of 45 to 55 rows",
            dataset="iris",
            n_clusters=3,
            min_size=45,
            max_size=55,
        ),
        "kmeans_places": _example(
            "Places, across the date line", n_clusters=2, metric="haversine", **_PLACES
        ),
        "kmeans_curves": _example(
            "Curves by their shape, whatever their level",
            data=[[1, 2, 3], [100, 210, 300], [3, 2, 1], [90, 50, 10]],
            scale="rows",
            n_clusters=2,
        ),
        "kmedoids": _example(
            "k-medoids under Gower's distance, for mixed columns with gaps",
            method="kmedoids",
            metric="gower",
            n_clusters=2,
            id_column="customer_id",
            **_CUSTOMERS,
        ),
        "latent_class": _example(
            "Latent classes over numbers and categories",
            method="latent_class",
            n_clusters=2,
            id_column="customer_id",
            include=["probabilities"],
            **_CUSTOMERS,
        ),
        "kmeans_own_rows": _example(
            "k-means on your own rows, scaled",
            data=[[23, 21000], [25, 24000], [31, 30000], [52, 88000], [58, 95000], [61, 83000]],
            columns=["age", "income"],
            index=["Ada", "Ben", "Cho", "Dev", "Eve", "Fay"],
            scale="standard",
            n_clusters=2,
        ),
        "kmeans_given_starts": _example(
            "k-means from given centres", data=_POINTS, n_clusters=2, init=[[0, 0], [5, 5]]
        ),
        "kmeans_averaged": _example(
            "k-means with the centres of five random starts averaged",
            dataset="iris",
            n_clusters=3,
            init="random",
            n_init=5,
            restarts="average",
        ),
        "kmeans_saved": _example(
            "k-means with profiles, saved as the model `iris`",
            dataset="iris",
            n_clusters=3,
            include=["profiles"],
            save_as="iris",
        ),
        "spectral_graph": _example(
            "Spectral clustering of a graph, from its adjacency matrix",
            data=_TWO_TRIANGLES,
            method="spectral",
            affinity="precomputed",
            n_clusters=2,
        ),
        "agglomerative": _example(
            "Agglomerative clustering, with the whole tree",
            data=_POINTS,
            method="agglomerative",
            linkage="average",
            n_clusters=2,
        ),
        "gaussian_mixture": _example(
            "A Gaussian mixture, with each row's probabilities and each cluster's stability",
            dataset="iris",
            method="gaussian_mixture",
            n_clusters=3,
            include=["probabilities", "stability"],
        ),
        "dbscan": _example(
            "DBSCAN, which calls the last row noise",
            data=[*_POINTS, [50, -50]],
            method="dbscan",
        ),
    },
    "reduce": {
        "pca": _example("PCA of Iris", dataset="iris", method="pca", n_components=2),
        "pca_prepared": _example("PCA of a raw table", prepare="auto", **_CUSTOMERS),
        "pca_saved": _example(
            "PCA coloured by species in an export, saved as the model `iris-map`",
            dataset="iris",
            labels="target",
            save_as="iris-map",
        ),
        "pca_share": _example(
            "PCA that keeps 90% of the variance of your own rows",
            data=[[5.1, 3.5, 1.4], [4.9, 3.0, 1.4], [6.2, 3.4, 5.4], [5.9, 3.0, 5.1]],
            n_components=0.9,
            include=["covariance", "reconstruction"],
        ),
        "tsne": _example(
            "t-SNE, as a job: pass the answer's id to GET /jobs/{id}/result",
            dataset="iris",
            method="tsne",
        ),
    },
    "evaluate": {
        "both": _example(
            "Against the true classes and the data",
            labels=[0, 0, 1, 1],
            labels_true=["a", "a", "b", "c"],
            data=[[0], [1], [8], [9]],
            include=["contingency"],
        ),
        "prepared": _example(
            "Your own segments of a raw table", labels="plan", prepare="auto", **_CUSTOMERS
        ),
        "silhouette": _example(
            "The silhouette of each Iris flower in its species",
            dataset="iris",
            labels="target",
            include=["silhouette_samples"],
        ),
    },
    "select_k": {
        "kmeans": _example(
            "By consensus, which also says how clear the groups are", dataset="iris"
        ),
        "prepared": _example("Of a raw table", prepare="auto", **_CUSTOMERS),
        "elbow_ratio": _example(
            "By the elbow ratio", dataset="digits", k_min=2, k_max=15, criterion="elbow_ratio"
        ),
        "gaussian_mixture": _example(
            "By a mixture's BIC", dataset="iris", method="gaussian_mixture", criterion="bic"
        ),
    },
}


def _add_plain_examples(endpoint: Endpoint, methods: Iterable[Method]) -> None:
    """Every method has an example under its own name."""
    for method in methods:
        k = method.schema.model_fields.get("n_clusters")
        told = {"n_clusters": 3} if endpoint == "cluster" and k and k.is_required() else {}
        example = _example(f"Iris, by {method.title}", dataset="iris", method=method.name, **told)
        EXAMPLES[endpoint].setdefault(method.name, example)


_add_plain_examples("cluster", CLUSTERERS)
_add_plain_examples("reduce", REDUCERS)
_add_plain_examples("select_k", (method for method in CLUSTERERS if method.select_k))

NEW_ROWS = {
    "flower": _example(
        "A new flower, for the models that the examples of /cluster and /reduce save",
        data=[[5.0, 3.4, 1.5, 0.2]],
        columns=["sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"],
    )
}
NAMES = {
    "setosa": _example(
        "A name for the first cluster of the model that an example of /cluster saves",
        cluster_names={"0": "Setosa"},
    )
}
EDITS = {
    "split": _example(
        "Cut the first cluster of that model in two",
        split={"cluster": 0, "n_clusters": 2},
        dataset="iris",
    ),
    "merge": _example("Make one of its other two clusters", merge=[[1, 2]]),
}
ALIASES = {"first": _example("Name the first version", version=1)}
