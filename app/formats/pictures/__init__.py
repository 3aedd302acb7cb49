"""Pictures of results: arrays and names in, a Matplotlib figure out, and `encode` for its bytes."""

from app.formats.pictures.contingency_plot import contingency
from app.formats.pictures.dendrogram_plot import dendrogram
from app.formats.pictures.elbow_plot import elbow
from app.formats.pictures.profiles_plot import profiles
from app.formats.pictures.scatter_plot import scatter
from app.formats.pictures.scree_plot import scree
from app.formats.pictures.silhouette_plot import silhouette
from app.formats.pictures.style import encode

__all__ = [
    "contingency",
    "dendrogram",
    "elbow",
    "encode",
    "profiles",
    "scatter",
    "scree",
    "silhouette",
]
