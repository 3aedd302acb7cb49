"""Pictures of results: arrays and names in, a Matplotlib figure out, and `encode` for its bytes."""

from app.render.pictures.contingency_plot import contingency
from app.render.pictures.dendrogram_plot import dendrogram
from app.render.pictures.elbow_plot import elbow
from app.render.pictures.profiles_plot import profiles
from app.render.pictures.scatter_plot import scatter
from app.render.pictures.scree_plot import scree
from app.render.pictures.silhouette_plot import silhouette
from app.render.pictures.style import encode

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
