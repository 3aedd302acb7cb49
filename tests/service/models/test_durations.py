"""A duration is seconds. Before 0.3 it was its ticks as text, which a model must not confuse."""

import numpy as np
import pyarrow as pa
import pytest

from app.storage.model_header import Header
from tests.support.uploads import parquet

SECONDS = np.arange(60) % 2 * 600 + np.arange(60) * 37 % 13
WAITS = pa.array(SECONDS, pa.duration("s"))
TICKS = WAITS.cast(pa.duration("ms")).cast(pa.string())
FITS = [{"prepare": "auto"}, {"prepare": "auto", "types": {"wait": "number"}}, {}]


def uploaded(direct, waits):
    return direct.upload(parquet(pa.table({"x": np.arange(60) % 7 / 9, "wait": waits})))


def fitted(direct, name, waits, fields):
    dataset = uploaded(direct, waits)
    fit = direct.cluster(dataset=dataset, features=["wait"], n_clusters=2, save_as=name, **fields)
    return dataset, fit["labels"]


@pytest.fixture
def saved_with_no_reading(monkeypatch):
    """Load models as formats 1 to 3 stored them."""
    from_stored = Header.from_stored

    def as_of_format_3(stored):
        sources = [
            {"categories": None, "text": each.pop("type") == "text", **each}
            for each in map(dict, stored["layout"]["sources"])
        ]
        return from_stored(
            stored | {"format": 3, "layout": stored["layout"] | {"sources": sources}}
        )

    monkeypatch.setattr(Header, "from_stored", as_of_format_3)


@pytest.mark.parametrize("fields", FITS)
def test_a_model_of_durations_takes_any_resolution_but_no_ticks(direct, name, fields):
    _, labels = fitted(direct, name, WAITS.cast(pa.duration("ns")), fields)
    assert labels == [0, 1] * 30
    for unit in "s", "ms", "us":
        dataset = uploaded(direct, WAITS.cast(pa.duration(unit)))
        assert direct.predict(name, dataset=dataset)["labels"] == labels
    assert direct.predict(name, data=SECONDS[:, None], columns=["wait"])["labels"] == labels
    refusal = direct.refusal(f"/models/{name}/predict", dataset=uploaded(direct, TICKS))
    assert "register the file again" in refusal["detail"]


@pytest.mark.parametrize("is_old", [True, False])
@pytest.mark.parametrize("fields", FITS)
def test_a_model_of_ticks_takes_ticks_but_no_seconds(request, direct, name, fields, is_old):
    dataset, labels = fitted(direct, name, TICKS, fields)
    if is_old:
        request.getfixturevalue("saved_with_no_reading")
    assert direct.predict(name, dataset=dataset)["labels"] == labels
    for route in "predict", "drift":
        refusal = direct.refusal(f"/models/{name}/{route}", dataset=uploaded(direct, WAITS))
        assert "refit" in refusal["detail"]


@pytest.mark.usefixtures("saved_with_no_reading")
@pytest.mark.parametrize("prepare", ["none", "auto"])
def test_an_old_model_of_plain_numbers_takes_seconds(direct, name, prepare):
    _, labels = fitted(direct, name, SECONDS, {"prepare": prepare})
    assert direct.predict(name, dataset=uploaded(direct, WAITS))["labels"] == labels
