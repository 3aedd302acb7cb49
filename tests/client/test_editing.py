"""Edits, known labels, rules and aliases through the client."""

import pandas as pd

FRAME = pd.DataFrame({"x": [0, 1, 10, 11, 50, 51, 90, 91]}, index=list("abcdefgh"))


def test_a_model_is_edited_and_an_alias_stays_behind(connect, covey, name):
    client = connect(covey.url)
    client.cluster(FRAME, n_clusters=3, save_as=name)
    client.set_alias(name, "production", 1)
    assert client.merge_clusters(name, [1, 2]).sizes == [4, 4]
    assert client.split_cluster(name, 0, FRAME, n_clusters=2).cluster_ids == [1, 3, 4]
    assert client.predict(name, FRAME).labels.tolist() == [3, 3, 4, 4, 1, 1, 1, 1]
    assert client.predict(name, FRAME, version="production").labels.tolist()[3:] == [0, 1, 1, 2, 2]
    assert client.rules(name)["columns"] == ["x"]
    assert client.rules_as_sql(name, version="production").count("WHEN") == 3
    client.delete_alias(name, "production")
    assert client.model(name).aliases == {}


def test_known_labels_are_aligned_to_the_frame(client):
    known = pd.Series({"h": "far", "a": "near"}).reindex(FRAME.index[::-1])
    result = client.cluster(FRAME, n_clusters=2, known_labels=known)
    assert result.labels.map(result.cluster_names)[["b", "g"]].tolist() == ["near", "far"]
