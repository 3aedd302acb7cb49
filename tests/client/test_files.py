"""A file that is scored takes the options of an upload."""

import numpy as np
import pandas as pd
import pytest

from tests.support.harness import SIX, TWO_TRIOS

FRAME = pd.DataFrame(SIX, columns=["x", "y"])


def test_predict_transform_and_drift_read_the_sheet_that_is_named(client, name, tmp_path):
    path = tmp_path / "new.xlsx"
    with pd.ExcelWriter(path) as workbook:
        (FRAME + 50)[:4].to_excel(workbook, sheet_name="Old", index=False)
        FRAME.to_excel(workbook, sheet_name="New", index=False)
    client.cluster(FRAME, n_clusters=2, save_as=name)
    assert client.predict(name, path, sheet="New").labels == TWO_TRIOS
    assert client.drift(name, path, sheet="New").n_samples == 6
    fit = client.reduce(FRAME, method="pca", n_components=1, save_as=f"{name}-pca")
    assert np.allclose(client.transform(f"{name}-pca", path, sheet="New").embedding, fit.embedding)


@pytest.mark.parametrize(
    "marks", ["-999", -999, ["-999"], (-999, "?"), np.array([-999.0])], ids=str
)
def test_a_mark_for_no_value_is_taken_whole_and_a_row_of_them_has_no_label(
    client, name, tmp_path, marks
):
    path = tmp_path / "new.csv"
    path.write_text("x;y\n9;9\n-999;-999\n0,5;0,5\n")
    client.cluster([{"x": x, "y": x} for x in (0, 1, 8, 10)], n_clusters=2, save_as=name)
    scored = client.predict(name, path, na_values=marks, decimal=",", sheet=None)
    assert scored.labels == [1, None, 0]
    assert scored.distances == [0, None, 0]
    assert (scored.cluster_ids, scored.cluster_names) == ([0, 1], {})
