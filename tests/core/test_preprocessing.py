import numpy as np
import pytest
from hypothesis import given
from sklearn import preprocessing

from app.core.errors import DataError
from app.core.metrics import EUCLIDEAN, HAVERSINE
from app.core.preprocessing.column_types.category import Category
from app.core.preprocessing.column_types.date import to_days
from app.core.preprocessing.columns import Columns
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features
from app.core.preprocessing.fitting import prepare
from app.core.preprocessing.options import Options
from app.core.reduction.pca import Pca
from tests.support.core import features
from tests.support.samples import blobs, tables

SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
}
TABLE = Columns(
    np.array([[1.0], [np.nan], [2], [9]]),
    ["age"],
    ["age", "town", "place"],
    texts={"town": ["b", "a", None, "b"]},
    vectors={"place": np.arange(8.0).reshape(4, 2)},
)


def of_the_table(missing=None):
    return prepare(TABLE, Options(features=TABLE.names, missing=missing)).features


@pytest.mark.parametrize("scale", SCALERS)
@given(rows=tables())
def test_scaling_is_scikit_learns_for_fitted_and_new_rows_and_can_be_undone(scale, rows):
    fitted, theirs = features(rows[3:], scale), SCALERS[scale]().fit(rows[3:])
    new = fitted.preprocessor.transform(features(rows[:3]).table).values
    np.testing.assert_allclose(np.vstack([new, fitted.values]), theirs.transform(rows), atol=1e-9)
    np.testing.assert_allclose(fitted.preprocessor.inverse_transform(new), rows[:3], atol=1e-9)


@pytest.mark.parametrize(("strategy", "filled"), [("mean", 4), ("median", 2)])
def test_categories_vectors_and_gaps_become_features(strategy, filled):
    fitted = of_the_table(strategy)
    assert fitted.names == ["age", "town=a", "town=b", "town=(missing)", "place[0]", "place[1]"]
    assert fitted.values[1].tolist() == [filled, 1, 0, 0, 2, 3]
    assert fitted.preprocessor.transform(TABLE).values.tolist() == fitted.values.tolist()


def test_a_dropped_row_is_left_out_of_the_numbering():
    fitted = of_the_table("drop")
    [notice] = fitted.substitutions.notices(fitted.preprocessor.encoder, EUCLIDEAN)
    assert (fitted.table_rows(np.arange(3)).tolist(), notice.code) == ([0, 2, 3], "rows_dropped")


def test_a_gap_is_refused_with_its_row_and_column():
    with pytest.raises(DataError) as refusal:
        of_the_table()
    assert (refusal.value.message.row, refusal.value.message.column) == (1, "age")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_pca_step_gives_new_rows_what_it_gave_the_fitted(metric):
    fitted = features(blobs(0, 50, 8, 3)[0], "standard", metric)
    reduced = fitted.with_pca(Pca(3), fitted.points())
    assert reduced.values.shape == (50, 3)
    np.testing.assert_allclose(
        reduced.preprocessor.transform(fitted.table).values, reduced.values, atol=1e-9
    )


def test_more_rows_of_a_fit_lose_those_with_no_direction_before_they_are_projected(rng):
    rows = np.vstack([np.zeros(3), rng.standard_normal((20, 3))])
    fit = features(rows, metric="cosine", missing="drop")
    fit = fit.with_pca(Pca(2), fit.points())
    again = Features.of(fit.table, fit.preprocessor)
    assert again.kept.tolist() == list(range(1, 21))
    np.testing.assert_array_equal(again.values, fit.values)


def test_a_flat_row_is_scaled_to_zero_and_comes_back_flat():
    fitted = features(np.array([[3.0, 3, 3], [1, 2, 6]]), "rows")
    rebuilt = fitted.preprocessor.inverse_transform(fitted.values + 0.5, fitted.raw)
    assert (fitted.values[0].tolist(), rebuilt[0].tolist()) == ([0, 0, 0], [3, 3, 3])


def test_a_date_keeps_its_fraction_of_a_second():
    early, late = to_days(["2024-01-01 00:00:00.1", "2024-01-01 00:00:00.9"], "ISO8601")
    assert (late - early) * 86_400 == pytest.approx(0.8, abs=1e-5)


def test_only_a_plain_decimal_is_taken_for_a_code_that_was_fitted_as_a_number():
    cells = ["7.0", "007", "7e0"]
    encoder = Encoder([Category("code", ["7"], is_typed=True)])
    table = Columns(np.empty((3, 0)), [], ["code"], texts={"code": cells})
    found, unseen = encoder.transform(table), encoder.unseen(table)
    assert (found[:, 0].tolist(), unseen) == ([1, 0, 0], {"code": cells[1:]})


def test_half_a_place_is_refused_by_its_row_in_the_table_after_others_were_dropped():
    names = ["lat", "lon"]
    table = Columns(np.array([[np.nan, np.nan], [1, 2], [3, np.nan], [5, 6]]), names, names)
    options = Options(missing="impute", metric=HAVERSINE)
    fitted = prepare(table.take(slice(2)), options).features.preprocessor
    with pytest.raises(DataError, match='Row 2, column "lon"'):
        prepare(table, options)
    with pytest.raises(DataError, match='Row 2, column "lon"'):
        fitted.transform(table)
