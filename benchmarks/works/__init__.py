"""The benchmarks that call Covey's service layer. Peers are imported only when they run."""

from benchmarks.works import (
    affinity_propagation,
    density,
    embeddings,
    files,
    kmeans,
    linkage,
    pca,
    scores,
    spectral,
    tables,
    tsne,
)

_MODULES = (
    tsne,
    scores,
    affinity_propagation,
    linkage,
    kmeans,
    spectral,
    pca,
    density,
    embeddings,
    tables,
    files,
)
WORKS = {work.name: work for module in _MODULES for work in module.WORKS}
