"""Using saved models."""

import numpy as np

from tests.support.direct import Direct


def use(covey, name, route, query="", **body):
    if isinstance(covey, Direct):
        return covey.result(f"/models/{name}/{route}", **body)
    response = covey.post(f"/models/{name}/{route}{query}", **body)
    assert response.status_code == 200, (response.text, covey.log.read_text()[-2000:])
    return response.json()


def rename(covey, name, names, query=""):
    return covey.http.patch(f"/models/{name}{query}", json={"cluster_names": names})


def described(covey, name, query=""):
    return covey.http.get(f"/models/{name}{query}").raise_for_status().json()


def heaps(*centers):
    """Ten rows about each of these numbers."""
    return np.concatenate([center + np.linspace(-1, 1, 10) for center in centers])[:, None]
