"""The benchmarks that call Covey's service layer. Peers are imported only when they run."""

from benchmarks.works import (
    affinity_propagation,
    files,
    kmeans,
    linkage,
    pca,
    scores,
    spectral,
    tsne,
)

WORKS = {
    work.name: work
    for module in (tsne, scores, affinity_propagation, linkage, kmeans, spectral, pca, files)
    for work in module.WORKS
}
