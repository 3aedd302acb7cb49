"""Series, sparse counts and logs, beside the libraries that are made for each."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from app.core.metrics import DTW
from app.core.neighbors.graph import kneighbors_graph
from app.core.points import Points
from app.core.preprocessing.grouping import Grouping
from app.core.preprocessing.options import Options
from app.formats.table import Table
from app.service.inputs.logs import grouped
from app.settings import Settings
from benchmarks.work import COVEY, Work, covey, uploaded

_NEIGHBORS, _WINDOW = 15, 13


def _walks(scale):
    rows = np.random.default_rng(0).standard_normal((5_000 * scale, 128)).cumsum(axis=1)
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)


def _our_neighbors(rows):
    points = Points.of(np.c_[rows, np.full(len(rows), _WINDOW)], DTW)
    return kneighbors_graph(points, _NEIGHBORS).indices


def _dtaidistance(rows):
    from dtaidistance import dtw

    distances = dtw.distance_matrix_fast(rows, window=_WINDOW + 1)
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1)[:, :_NEIGHBORS]


def _cells(scale):
    """Twenty kinds of cell with very unequal totals, and about 1% of the counts above 0."""
    rng, n_rows, width = np.random.default_rng(0), 100_000 * scale, 30_000
    groups, usual, blocks = np.arange(n_rows) * 20 // n_rows, rng.lognormal(0, 1.5, width), []
    for size in np.bincount(groups):
        rates = usual * rng.lognormal(0, 0.7, width)
        starts = np.append(0, rng.lognormal(5.7, 0.6, size).astype(int).cumsum()).astype(np.int32)
        genes = rng.choice(width, starts[-1], p=rates / rates.sum()).astype(np.int32)
        block = sparse.csr_array((np.ones(len(genes), np.float32), genes, starts), (size, width))
        block.sum_duplicates()
        blocks.append(block)
    return sparse.vstack(blocks, format="csr"), groups


def _our_cells(data):
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        sparse.save_npz(file.name, data[0], compressed=False)
        with uploaded(Path(file.name)) as dataset:
            return covey("cluster", dataset=dataset).labels


def _scanpy(data):
    import scanpy as sc

    # Scanpy calls this on pynndescent's graph, which no longer has it.
    sparse.csr_array.getnnz = lambda graph, axis: np.diff(graph.indptr)
    cells = sc.AnnData(sparse.csr_matrix(data[0], copy=True))
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2_000)
    sc.pp.pca(cells)
    sc.pp.neighbors(cells)
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
    return cells.obs["leiden"].cat.codes.to_numpy()


def _purchases(scale):
    rng, n_rows = np.random.default_rng(0), 10_000_000 * scale
    days = pd.date_range("2024-01-01", periods=365).strftime("%Y%m%d").astype(int).to_numpy()
    columns = (
        rng.integers(n_rows // 20, size=n_rows),
        rng.choice(days, n_rows),
        rng.lognormal(3, 1, n_rows),
    )
    return np.column_stack(columns)


def _our_groups(rows):
    names = ["customer", "date", "amount"]
    log = Table(rows, names, names, "dataset")
    grouping = Grouping.of(log, "customer", None, Options(prepare="auto"))
    return grouped(log, grouping, Settings(max_cells=10**9).limits()).numbers[:, 1:]


def _pandas(rows):
    log = pd.DataFrame(rows, columns=["customer", "date", "amount"])
    days = pd.to_datetime(log.date.astype(int), format="%Y%m%d")
    return (
        log.assign(ago=(days.max() - days).dt.days)
        .groupby("customer", sort=False)
        .agg(
            rows=("ago", "size"),
            last=("ago", "min"),
            first=("ago", "max"),
            total=("amount", "sum"),
            mean=("amount", "mean"),
        )
        .to_numpy()
    )


WORKS = [
    Work(
        "15 neighbours under DTW, 5,000 x 128",
        _walks,
        {COVEY: _our_neighbors, "dtaidistance": _dtaidistance},
        lambda _, found, ours: f"{np.mean(found == ours):.1%} the same",
    ),
    Work(
        "auto on sparse counts, 100,000 x 30,000",
        _cells,
        {COVEY: _our_cells, "Scanpy": _scanpy},
        lambda data, labels, _: f"ARI {adjusted_rand_score(data[1], labels):.3f}",
        scales=(1, 3),
    ),
    Work(
        "group_by, 10,000,000 rows",
        _purchases,
        {COVEY: _our_groups, "pandas": _pandas},
        lambda _, found, ours: "the same" if np.allclose(found, ours) else "different",
        scales=(1, 3),
    ),
]
