"""What the client takes, and what it gives back."""

import asyncio
import importlib.util

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from covey import AsyncClient, CoveyError
from tests.support.harness import ROOT, SIX, TWO_TRIOS
from tests.support.samples import blobs

CUSTOMERS = ROOT / "samples" / "customers.csv"


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (SIX.tolist(), list),
        ([tuple(row) for row in SIX], list),
        ([{"a": a, "b": b} for a, b in SIX], list),
        (SIX, np.ndarray),
        (SIX.astype(np.uint8)[:, 0], np.ndarray),
        (pd.DataFrame(SIX), pd.Series),
        (pd.Series(SIX[:, 0]), pd.Series),
        (pl.DataFrame(SIX), pl.Series),
    ],
)
def test_labels_are_of_the_tables_own_kind(client, name, table, kind):
    fit = client.cluster(table, n_clusters=np.int64(2), save_as=name)
    for labels in fit.labels, client.predict(name, table).labels:
        assert isinstance(labels, kind)
        assert list(labels) == TWO_TRIOS


@pytest.mark.parametrize("index_name", [None, "shop"])
def test_labels_are_on_an_index_that_repeats_with_a_gap_for_a_dropped_row(client, index_name):
    frame = pd.DataFrame(SIX, pd.Index(list("bbacca"), name=index_name), ["x", "y"])
    frame.iloc[2, 0] = np.nan
    frame["cluster"] = client.cluster(frame, n_clusters=2, missing="drop").labels
    assert frame["cluster"].tolist() == [0, 0, pd.NA, 1, 1, 1]
    embedding = client.reduce(frame[["x", "y"]], missing="drop").embedding
    assert embedding.index.equals(frame.index)
    assert embedding["pc1"].isna().tolist() == frame["cluster"].isna().tolist()


@pytest.mark.parametrize("has_pyarrow", [True, False])
def test_a_frame_gives_what_its_file_does(client, monkeypatch, has_pyarrow):
    frame = pd.read_csv(CUSTOMERS, dtype={"customer_id": str, "channel": "category"})
    fields = {"method": "kmeans", "n_clusters": 4, "prepare": "auto", "labels_true": "segment"}
    of_file = client.cluster(CUSTOMERS, **fields)
    if not has_pyarrow:
        monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    of_frame = client.cluster(frame, **fields)
    assert (of_frame.features, of_frame.centroids) == (of_file.features, of_file.centroids)
    assert of_frame.labels.tolist() == of_file.labels


def test_a_large_table_goes_as_a_job_and_leaves_no_upload(client, covey):
    rows, before = blobs(0, 4_000, 10, 3)[0], covey.http.get("/datasets").json()
    wanted = covey.cluster(data=rows, n_clusters=3, scores=False)["centroids"]
    for table in rows, rows.tolist():
        result = client.cluster(table, n_clusters=3, scores=False)
        assert result.centroids == wanted
        assert covey.job(result.job_id)["status"] == "succeeded"
    with pytest.raises(CoveyError):
        client.cluster(rows, n_clusters=0)
    assert covey.http.get("/datasets").json() == before


@pytest.mark.parametrize("table_of", [list, np.ma.array])
def test_long_ids_keep_their_digits_in_a_large_table(client, table_of):
    ids = [10213407285517231 + n for n in range(4_000)]
    rows = table_of([[each, n % 2 * 9, n % 3] for n, each in enumerate(ids)])
    result = client.cluster(rows, n_clusters=2, id_column="x0", scores=False)
    assert result.raw["index"] == ids


def test_a_refusal_has_the_services_words(client, covey):
    with pytest.raises(CoveyError) as raised:
        client.cluster(SIX.tolist(), n_clusters=7)
    wanted = covey.refusal("/cluster", data=SIX, n_clusters=7)
    assert {name: wanted.get(name) for name in vars(raised.value)} == vars(raised.value)


def test_a_result_shows_as_a_table_in_which_a_name_is_text(client, name):
    client.cluster(SIX, n_clusters=2, save_as=name)
    for shown in client.name_clusters(name, {1: "<b>Far"}), client.predict(name, SIX):
        assert "<table>" in shown._repr_html_()
        assert "&lt;b&gt;Far" in shown._repr_html_()
        assert "<b>Far" in repr(shown)
    assert "Best k: 2" in repr(client.select_k(SIX))
    assert "silhouette" in repr(client.evaluate(SIX, pd.Series(TWO_TRIOS)))
    assert "pc2" in repr(client.reduce(SIX))
    assert "No drift" in repr(client.drift(name, SIX))


def test_a_version_can_be_pinned_carried_and_deleted(client, name, tmp_path):
    for n_components in 1, 2:
        client.reduce(SIX, n_components=n_components, save_as=name)
    assert client.transform(name, SIX, version=1).embedding.shape == (6, 1)
    client.export_model(name, tmp_path / "first", version=1)
    assert client.import_model(name, tmp_path / "first").versions == [1, 2, 3]
    assert client.transform(name, SIX).embedding.shape == (6, 1)
    client.delete_model(name)
    assert name not in [model["name"] for model in client.models()]


def test_the_async_client_answers_the_same(covey, client, name):
    async def calls():
        async with AsyncClient(covey.url) as other:
            await other.cluster(SIX, n_clusters=2, save_as=name)
            return await asyncio.gather(other.predict(name, SIX), other.select_k(SIX))

    predicted, chosen = asyncio.run(calls())
    assert (predicted.raw, chosen.best_k) == (client.predict(name, SIX).raw, 2)


def test_what_a_frame_knows_of_its_rows_and_columns_is_kept(client, name, tmp_path):
    frame = pd.DataFrame(
        {"wait": pd.to_timedelta(SIX[:, 0], "D"), "shop no": pd.Categorical([7, 3, 7, 9, 9, 9])},
        list("abcdef"),
    )
    fit = client.cluster(frame, n_clusters=2, prepare="auto", save_as=name)
    assert fit.features == ["wait", "shop no=3", "shop no=7", "shop no=9"]
    polars = pl.from_pandas(frame.astype({"shop no": int}))
    assert (
        client.predict(name, polars).distances.to_list()
        == client.predict(name, frame).distances.tolist()
    )
    assert (
        client.evaluate(frame, fit.labels.iloc[[0, 3, 1, 4, 2, 5]]).scores
        == client.evaluate(frame, fit.labels).scores
    )
    client.export(fit, tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["index"].tolist() == list("abcdef")


def test_a_model_of_an_array_takes_the_same_array_as_a_frame(client, name):
    client.cluster(SIX, n_clusters=2, save_as=name)
    assert client.predict(name, pd.DataFrame(SIX)).labels.tolist() == TWO_TRIOS


def test_a_sparse_matrix_is_sent_as_it_is_and_a_log_is_answered_by_group(client):
    matrix = sparse.csr_array(np.repeat(np.eye(2, 500), 3, axis=0) * np.arange(10, 16)[:, None])
    assert client.cluster(matrix, n_clusters=2).labels.tolist() == [0, 0, 0, 1, 1, 1]
    log = pd.DataFrame({"who": list("abab"), "spend": [1, 99, 2, 50]})
    result = client.cluster(log, group_by="who", n_clusters=2, na_values={"spend": [99]})
    assert result.labels.to_dict() == {"a": 0, "b": 1}
    assert [center[result.features.index("total spend")] for center in result.centroids] == [3, 50]
