"""A table as one stored file: an npz archive of arrays and JSON. Only a child reads it.

`table` is the JSON of everything but the numbers. `numbers` and `vector_0`, `vector_1`, … are
matrices, each in the narrowest type that holds it exactly. Format 1 lacks `faults`, `units`,
`set_aside` and `read_with`.
"""

import io
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from app.core.types import Floats
from app.errors import UnavailableError
from app.formats.table import Table
from app.storage import archive
from app.storage.datasets import TABLE_JSON
from app.storage.store import Store

VERSION = 2

_NARROW_TYPES = (np.uint8, np.int16, np.float32, np.int32)
_BLOCK_CELLS = 100_000


def save(store: Store, key: str, table: Table) -> None:
    described = {
        "version": VERSION,
        "names": table.names,
        "number_names": table.number_names,
        "vector_names": list(table.vectors),
        "texts": table.texts,
        "spellings": table.spellings,
        "faults": table.faults,
        "units": table.units,
        "set_aside": sorted(table.set_aside),
        "read_with": table.read_with,
        "index": table.index,
        "id_column": table.id_column,
    }
    arrays = {"numbers": _narrowed(table.numbers)}
    for position, matrix in enumerate(table.vectors.values()):
        arrays[f"vector_{position}"] = _narrowed(matrix)
    content = archive.pack(TABLE_JSON, msgspec.json.encode(described), arrays)
    store.require_room(len(content))
    store.put(key, content)


def load(store: Store, key: str) -> Table:
    """Raises `FileNotFoundError` if the table has gone."""
    with np.load(io.BytesIO(store.read(key)), allow_pickle=False) as arrays:
        described = msgspec.json.decode(arrays[TABLE_JSON].tobytes())
        if described["version"] > VERSION:
            raise UnavailableError(
                "The dataset was stored by a newer Covey. Upgrade this one, or upload it again."
            )
        return Table(
            arrays["numbers"].astype(np.float64, copy=False),
            described["number_names"],
            described["names"],
            "dataset",
            texts=described["texts"],
            vectors={
                name: arrays[f"vector_{position}"].astype(np.float64, copy=False)
                for position, name in enumerate(described["vector_names"])
            },
            spellings=described.get("spellings", {}),
            faults=described.get("faults", {}),
            units=described.get("units", {}),
            set_aside=set(described.get("set_aside", ())),
            read_with=described.get("read_with"),
            index=described["index"],
            id_column=described["id_column"],
        )


def _narrowed(matrix: Floats) -> NDArray[Any]:
    """Try each type a block at a time, so that one which does not fit fails at once."""
    flat = matrix.ravel()
    blocks = [flat[start : start + _BLOCK_CELLS] for start in range(0, len(flat), _BLOCK_CELLS)]
    with np.errstate(all="ignore"):
        for narrow in _NARROW_TYPES:
            if all(
                ((b.astype(narrow) == b) | (np.isnan(b) & (narrow is np.float32))).all()
                for b in blocks
            ):
                return matrix.astype(narrow)
    return matrix
