import io
import json

import numpy as np
import pytest

from app.storage import model_file
from tests.support.harness import SIX, problem
from tests.support.models import described, heaps, rename, use
from tests.support.samples import blobs, texts
from tests.support.uploads import npy, xlsx

ROWS = blobs(0, 80, 4, 3)[0]
NOTES = [{"note": text} for text in texts(0, 30)[0]]


def archive(covey, name):
    return covey.http.get(f"/models/{name}/archive").raise_for_status().content


def put(covey, name, content, **headers):
    return covey.http.put(f"/models/{name}/archive", content=content, headers=headers)


@pytest.mark.parametrize(
    ("path", "fit"),
    [
        ("/cluster", {"n_clusters": 3, "metric": "cosine", "pca": 2}),
        ("/cluster", {"method": "gaussian_mixture", "n_clusters": 3}),
        ("/cluster", {"method": "latent_class", "n_clusters": 3}),
        ("/cluster", {"method": "kmedoids", "n_clusters": 3, "metric": "gower"}),
        ("/cluster", {"method": "hdbscan"}),
        ("/cluster", {"method": "leiden", "neighbors": "approximate"}),
        ("/cluster", {"data": NOTES, "types": {"note": "text"}, "n_clusters": 3}),
        ("/reduce", {"whiten": True}),
        ("/reduce", {"method": "umap"}),
    ],
)
def test_a_model_from_its_file_answers_as_the_original(covey, name, path, fit):
    covey.result(path, **{"data": ROWS} | fit, save_as=name)
    content = archive(covey, name)
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        assert not any(arrays[key].dtype.hasobject for key in arrays)
    assert put(covey, f"{name}.copy", content).status_code == 201
    for route in "predict" if path == "/cluster" else "transform", "drift":
        rows = fit.get("data", ROWS + 0.5)
        own, copied = (use(covey, each, route, data=rows) for each in (name, f"{name}.copy"))
        assert copied == own | {"model": {"name": f"{name}.copy", "version": 1}}


def test_a_file_brings_its_own_names_and_takes_none_from_the_model_that_it_joins(covey, name):
    for model, names in (name, {"0": "Here", "1": "Also here"}), (f"{name}.laptop", {"1": "There"}):
        covey.cluster(data=heaps(0, 50), n_clusters=2, save_as=model)
        rename(covey, model, names)
    content = archive(covey, f"{name}.laptop")
    added, again = (put(covey, name, content, **{"Idempotency-Key": "k"}).json() for _ in "ab")
    assert (added["versions"], added["cluster_names"]) == ([1, 2], {"1": "There"})
    assert again == added
    assert described(covey, name, "?version=1")["cluster_names"] == {"0": "Here", "1": "Also here"}


def test_a_damaged_or_foreign_file_is_refused_and_leaves_nothing(covey, name):
    covey.cluster(data=SIX, method="agglomerative", n_clusters=2, save_as=name)
    good = archive(covey, name)
    flipped = [
        good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(0, len(good), 997)
    ]
    header, arrays = model_file.unpack(good)
    # These have a true checksum, but their parts do not fit together.
    unsound = [
        model_file.pack(header | {"cluster_ids": [0]}, arrays),
        model_file.pack(header | {"layout": {}}, arrays),
        model_file.pack(
            header, {key: part[:1] if part.ndim else part for key, part in arrays.items()}
        ),
    ]
    foreign = [b"", good[:-1], npy(SIX), xlsx(S=[[1]]), json.dumps(header).encode()]
    for content in [*flipped, *unsound, *foreign]:
        problem(put(covey, f"{name}.bad", content), 422)
    problem(put(covey, ".hidden", good), 422)
    problem(covey.http.get(f"/models/{name}.bad"), 404)


def test_an_older_file_of_the_same_clusters_fills_in_names_and_overwrites_none(covey, name):
    covey.cluster(data=heaps(0, 50), n_clusters=2, save_as=name)
    rename(covey, name, {"0": "Old", "1": "Other"})
    content = archive(covey, name)
    rename(covey, name, {"0": "New", "1": None})
    assert put(covey, name, content).json()["cluster_names"] == {"0": "New", "1": "Other"}
