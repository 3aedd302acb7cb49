"""A result's values for each row of a source, as numbered Parquet files in a folder.

Beside them are the sample that pictures are drawn from, and a manifest, which is written last.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from app.errors import UnavailableError
from app.formats.table import Table
from app.storage import table_file
from app.storage.store import Store

VERSION = 1


class Manifest(msgspec.Struct):
    version: int
    n_parts: int
    numbers: list[int] | None
    """The number of each cluster, if the parts were written before those were known."""
    sizes: dict[int, int]
    """By the cluster's number, with -1 for noise."""
    result: msgspec.Raw
    """With the values of the sample's rows."""


def encode(rows: pa.Table) -> bytes:
    file = io.BytesIO()
    pq.write_table(
        rows, file, use_dictionary=["cluster"], write_statistics=False, compression="none"
    )
    return file.getvalue()


@dataclass
class RowResults:
    store: Store
    folder: str
    _n_parts: int = 0

    def add(self, part: bytes) -> None:
        self.store.require_room(len(part))
        self.store.put(f"{self.folder}/{self._n_parts}.parquet", part)
        self._n_parts += 1

    def finish(
        self, sample: Table, result: bytes, numbers: list[int] | None, sizes: dict[int, int]
    ) -> None:
        table_file.save(self.store, f"{self.folder}/sample.npz", sample)
        manifest = Manifest(VERSION, self._n_parts, numbers, sizes, msgspec.Raw(result))
        self.store.put(f"{self.folder}/manifest.json", msgspec.json.encode(manifest))

    def manifest(self) -> Manifest:
        content = self.store.read(f"{self.folder}/manifest.json")
        manifest = msgspec.json.decode(content, type=Manifest)
        if manifest.version > VERSION:
            raise UnavailableError("A newer Covey ran the job. Upgrade this one to export it.")
        return manifest

    def sample(self) -> Table:
        return table_file.load(self.store, f"{self.folder}/sample.npz")

    def parts(self, manifest: Manifest) -> Iterator[pa.Table]:
        for number in range(manifest.n_parts):
            content = self.store.read(f"{self.folder}/{number}.parquet")
            yield pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
