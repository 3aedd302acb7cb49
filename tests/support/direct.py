"""The service, called in the test's own process, with no server."""

import json

import httpx
import numpy as np
import pytest

from app.errors import CoveyError
from app.service import answer, datasets, pipeline
from app.service.context import Context
from app.service.editing import versions
from app.service.endpoints import ModelUse, Output
from app.service.export import rendering
from app.service.models import catalog
from app.service.schemas.datasets import read_form
from app.settings import Settings
from app.storage.datasets import new_id
from app.storage.disk import Disk
from app.storage.models import ModelStore
from app.storage.store import Store


class Direct:
    """It takes the paths and bodies of the API, and returns what the API would as JSON."""

    def __init__(self, data_dir, **settings):
        self.settings = Settings(data_dir=data_dir, **settings)
        self.store = Store.of(self.settings, in_child=True)
        models = ModelStore(self.store, self.settings, "default")
        disk = Disk(data_dir, self.settings.min_free_disk_mb)
        self.context = Context(self.settings.limits(), self.store, models, disk)

    def result(self, path, **body):
        plan = pipeline.plan(_target(path), _encoded(body), self.context)
        return json.loads(b"".join(answer.encode(pipeline.run(plan))))

    def cluster(self, **body):
        return self.result("/cluster", **body)

    def reduce(self, **body):
        return self.result("/reduce", **body)

    def evaluate(self, **body):
        return self.result("/evaluate", **body)

    def select_k(self, **body):
        return self.result("/select-k", **body)

    def predict(self, name, **body):
        return self.result(f"/models/{name}/predict", **body)

    def edit(self, name, version=None, **body):
        use = ModelUse("edit", name, version)
        return versions.add(use, _encoded(body), None, self.context).model_dump(mode="json")

    def model(self, name, version=None):
        return catalog.describe(self.context.models, name, version).model_dump(mode="json")

    def rules(self, name):
        return catalog.rules(self.context.models, name, None)

    def refusal(self, path, **body):
        with pytest.raises(CoveyError) as refused:
            self.result(path, **body)
        assert refused.value.status == 422, refused.value.detail
        encoded = json.dumps(refused.value.problem())
        assert len(encoded) < 2_000
        return json.loads(encoded)

    def export(self, path, kind, cells="parsed", plot=None, **body):
        file, output = self.settings.data_dir / "export", Output(kind, plot, cells)
        rendering.render(_target(path), _encoded(body), None, output, file, self.context)
        return file.read_bytes()

    def dataset(self, content, filename="table", **fields):
        """The form is written and read as an upload's is."""
        file = filename, content.encode() if isinstance(content, str) else content
        sent = httpx.Request("POST", "/datasets", files={"file": file}, data=fields)
        form = read_form(sent.read(), sent.headers["Content-Type"])
        return json.loads(datasets.create(new_id(), *form, self.context))

    def upload(self, content, name="table", **fields):
        return self.dataset(content, name, **fields)["id"]


def _target(path):
    *model, route = path.strip("/").split("/")
    return ModelUse(route, model[1], None) if model else route.replace("-", "_")


def _encoded(body):
    return json.dumps(body, default=np.ndarray.tolist).encode()
