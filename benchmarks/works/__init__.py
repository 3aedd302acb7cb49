"""The benchmarks that call Covey's service layer. Peers are imported only when they run."""

from benchmarks.works import (
    affinity_propagation,
    defaults,
    density,
    embeddings,
    files,
    kmeans,
    linkage,
    pca,
    scores,
    shapes_of_data,
    spectral,
    tables,
    tsne,
)

_MODULES = (
    tsne,
    scores,
    affinity_propagation,
    linkage,
    defaults,
    kmeans,
    spectral,
    pca,
    density,
    embeddings,
    tables,
    files,
    shapes_of_data,
)
WORKS = {work.name: work for module in _MODULES for work in module.WORKS}
