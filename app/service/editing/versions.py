"""Adding an edit as a new version, so that two at once lose nothing."""

import hashlib
from functools import partial

from app.core.types import State
from app.errors import InvalidRequestError
from app.formats.payload import Payload, read
from app.service import pipeline
from app.service.context import Context
from app.service.editing import merge, split
from app.service.editing.draft import Draft
from app.service.endpoints import ModelUse
from app.service.models import catalog
from app.service.models.loading import SavedModel
from app.service.schemas.models import EditRequest, ModelDescription
from app.storage.models import History


def add(use: ModelUse, body: Payload, key: str | None, context: Context) -> ModelDescription:
    """An edit of the newest version is made again if another has come in the meantime."""
    models = context.models
    saved_by = key and hashlib.sha256(f"{key} {use.version} ".encode() + read(body)).hexdigest()

    def store(draft: Draft, model: SavedModel, arrays: State, history: History) -> int | None:
        if earlier := catalog.saved_by(models, history, saved_by):
            return earlier
        version = history.find(use.version)
        # After a whole model is deleted, its numbers are used afresh.
        if version != model.version or models.header(version).created_at != model.header.created_at:
            return None
        return draft.store(model, arrays, saved_by, models, history)

    number = models.read(use.name, lambda history: catalog.saved_by(models, history, saved_by))
    while number is None:
        inputs = pipeline.read(use, body, context)
        model, request = inputs.model, inputs.request
        assert model is not None
        _require_one_change(request)
        try:
            arrays = models.load(model.version)[1]
        except FileNotFoundError:
            continue
        with inputs.explained():
            if request.split:
                draft = split.draft(model, arrays, request.split, inputs)
            else:
                draft = merge.draft(model, arrays, request.merge)
        number = models.change(use.name, partial(store, draft, model, arrays), needs_lock=True)
    return catalog.describe(models, use.name, number)


def _require_one_change(request: EditRequest) -> None:
    if (request.merge is None) == (request.split is None):
        raise InvalidRequestError(
            'Give either `merge` or `split`, as in {"merge": [[0, 3]]}.',
            at=[] if request.merge is None else ["split"],
        )
    if request.merge is not None and request.n_clusters is not None:
        raise InvalidRequestError("`n_clusters` is for a split. Remove it.", at=["n_clusters"])
