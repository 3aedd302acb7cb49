"""A table as one stored file: an npz archive of arrays and JSON. Only a child reads it.

`table` is the JSON of what the columns are. Part 0 of the rows is `0/cells`, the JSON of all but
their numbers, and the matrices `0/numbers`, `0/vector_0`, `0/vector_1`, …, each in the narrowest
type that holds it exactly. Formats 1 and 2 have one part, with no prefix and its cells in `table`.
Format 1 lacks `faults`, `units`, `set_aside` and `read_with`, and all before 4 lack `decimal`
and `filename`.
A vector that `sparse_widths` names is `0/vector_0_data`, `_indices` and `_indptr`, as CSR.
"""

import weakref
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from app.core.types import Floats
from app.errors import UnavailableError
from app.formats.parts import Parts
from app.formats.table import Table
from app.storage import archive
from app.storage.datasets import TABLE_JSON
from app.storage.store import Store

VERSION = 4

_NARROW_TYPES = (np.uint8, np.int16, np.float32, np.int32)
_FIRST_CELLS = 1_000
_SPARSE_PARTS = ("data", "indices", "indptr")


def save(store: Store, key: str, table: Table) -> None:
    arrays, sizes = {}, []
    for number, (_, part) in enumerate(Parts.of(table).split()):
        cells = {"texts": part.texts, "spellings": part.spellings, "index": part.index}
        arrays[f"{number}/cells"] = np.frombuffer(msgspec.json.encode(cells), np.uint8)
        arrays[f"{number}/numbers"] = _narrowed(part.numbers)
        for position, (name, matrix) in enumerate(part.vectors.items()):
            own = f"{number}/vector_{position}"
            if part.is_sparse(name):
                arrays |= {f"{own}_{each}": getattr(matrix, each) for each in _SPARSE_PARTS}
            else:
                arrays[own] = _narrowed(matrix)
        sizes.append(part.n_rows)
    described = {
        "version": VERSION,
        "names": table.names,
        "number_names": table.number_names,
        "vector_names": list(table.vectors),
        "sparse_widths": {n: v.shape[1] for n, v in table.vectors.items() if table.is_sparse(n)},
        "faults": table.faults,
        "units": table.units,
        "set_aside": sorted(table.set_aside),
        "read_with": table.read_with,
        "decimal": table.decimal,
        "filename": table.filename,
        "id_column": table.id_column,
        "is_source": table.is_source,
        "part_sizes": sizes,
    }
    content = archive.pack(TABLE_JSON, msgspec.json.encode(described), arrays)
    store.require_room(len(content))
    store.put(key, content)


def open_parts(store: Store, key: str) -> Parts:
    """Raises `FileNotFoundError` if the table has gone. After that, a delete does no harm."""
    reader = _Reader(store.open(key))
    if "part_sizes" not in reader.described:
        return Parts.of(reader.part("", reader.described))
    return Parts(sum(reader.described["part_sizes"]), reader.parts)


def load(store: Store, key: str) -> Table:
    parts = open_parts(store, key)
    first = parts.first
    if first.n_rows == parts.n_rows:
        return first
    numbers = np.empty((parts.n_rows, first.numbers.shape[1]))
    blocks: dict[str, list[Any]] = {name: [] for name in filter(first.is_sparse, first.vectors)}
    widths = {name: v.shape[1] for name, v in first.vectors.items() if name not in blocks}
    vectors = {name: np.empty((parts.n_rows, width)) for name, width in widths.items()}
    texts: dict[str, list[Any]] = {name: [] for name in first.texts}
    spellings: dict[str, list[Any]] = {name: [] for name in first.spellings}
    index: list[Any] = []
    for rows, part in parts:
        numbers[rows] = part.numbers
        index += part.index or ()
        for name, matrix in vectors.items():
            matrix[rows] = part.vectors[name]
        for name, earlier in blocks.items():
            earlier.append(part.vectors[name])
        for whole, own in (texts, part.texts), (spellings, part.spellings):
            for name, cells in whole.items():
                cells += own[name]
    vectors |= {name: sparse.vstack(each, format="csr") for name, each in blocks.items()}
    table = replace(first, numbers=numbers, vectors=vectors, texts=texts, spellings=spellings)
    return replace(table, index=index or None)


class _Reader:
    def __init__(self, file: IO[bytes]) -> None:
        weakref.finalize(self, file.close)
        self._arrays = np.load(file, allow_pickle=False)
        self.described = self._json(TABLE_JSON)
        if self.described["version"] > VERSION:
            raise UnavailableError(
                "The dataset was stored by a newer Covey. Upgrade this one, or upload it again."
            )

    def parts(self) -> Iterator[Table]:
        for number in range(len(self.described["part_sizes"])):
            yield self.part(f"{number}/", self._json(f"{number}/cells"))

    def part(self, prefix: str, cells: dict[str, Any]) -> Table:
        described = self.described
        return Table(
            self._matrix(f"{prefix}numbers"),
            described["number_names"],
            described["names"],
            "dataset",
            texts=cells["texts"],
            vectors={
                name: self._vector(f"{prefix}vector_{position}", name)
                for position, name in enumerate(described["vector_names"])
            },
            spellings=cells.get("spellings", {}),
            faults=described.get("faults", {}),
            units=described.get("units", {}),
            set_aside=set(described.get("set_aside", ())),
            read_with=described.get("read_with"),
            decimal=described.get("decimal"),
            filename=described.get("filename"),
            index=cells["index"],
            id_column=described["id_column"],
            is_source=described.get("is_source", False),
        )

    def _json(self, name: str) -> Any:
        return msgspec.json.decode(self._arrays[name].data)

    def _vector(self, key: str, name: str) -> Any:
        if (width := self.described.get("sparse_widths", {}).get(name)) is None:
            return self._matrix(key)
        parts = tuple(self._arrays[f"{key}_{each}"] for each in _SPARSE_PARTS)
        return sparse.csr_array(parts, shape=(len(parts[-1]) - 1, width))

    def _matrix(self, name: str) -> Floats:
        matrix: Floats = self._arrays[name].astype(np.float64, copy=False)
        return matrix


def _narrowed(matrix: Floats) -> NDArray[Any]:
    """Try each type on the first cells, so that one which does not fit fails at once."""
    with np.errstate(all="ignore"):
        for narrow in _NARROW_TYPES:
            for cells in matrix.ravel()[:_FIRST_CELLS], matrix:
                narrowed = cells.astype(narrow)
                lost = cells[narrowed != cells]
                if len(lost) and not (narrow is np.float32 and np.isnan(lost).all()):
                    break
            else:
                return narrowed
    return matrix
