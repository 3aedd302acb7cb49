"""Write the made-up tables that the manual's examples use.

python samples/generate.py customers samples/customers.csv
python samples/generate.py customers december.csv --rows 600 --month 12
python samples/generate.py tickets samples/tickets.csv --rows 300
python samples/generate.py deliveries samples/deliveries.csv --rows 300
python samples/generate.py embeddings embeddings.parquet --rows 50000
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

# Each segment's mean age, income and visits, and its usual channel.
_SEGMENTS = {
    "students": (23, 18_000, 22, "app"),
    "families": (41, 62_000, 34, "store"),
    "professionals": (36, 110_000, 9, "web"),
    "retirees": (69, 35_000, 12, "store"),
}
_SPREADS = (3.5, 6_000, 2.5)
# From July on, everyone comes less often.
_LATER_MONTH, _LATER_FACTORS = 7, (1, 1, 0.75)
# The latitude and longitude of Leeds, York and Sheffield, and each town's share of the deliveries.
_TOWNS = ((53.80, -1.55), (53.96, -1.08), (53.38, -1.47))
_TOWN_SHARES = (0.5, 0.2, 0.3)
_RURAL_SHARE = 0.04
_DIMENSIONS = 384
_TOPICS = 12
# Each topic's subjects, and what may go wrong with them.
_TROUBLES = (
    (
        ("card", "card payment", "contactless payment", "debit card", "payment"),
        ("was declined", "was charged twice", "was declined in a shop", "was charged a fee"),
    ),
    (
        ("password", "login", "account password", "login code", "account"),
        ("is locked", "cannot be reset", "has expired", "is locked after a reset"),
    ),
    (
        ("parcel", "delivery", "parcel delivery", "order", "courier delivery"),
        ("is late", "was lost by the courier", "has not arrived", "arrived late and damaged"),
    ),
)


def customers(path: Path, n_rows: int, month: int) -> None:
    rng = np.random.default_rng(month - 1)
    factors = _LATER_FACTORS if month >= _LATER_MONTH else 1
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            ["customer_id", "age", "income", "visits", "channel", "satisfaction", "segment"]
        )
        for number in range(1, n_rows + 1):
            segment = str(rng.choice(list(_SEGMENTS)))
            *means, usual = _SEGMENTS[segment]
            measures = np.maximum(rng.normal(means, _SPREADS) * factors, 1).round().astype(int)
            channel = usual if rng.random() < 0.8 else rng.choice(["app", "store", "web"])
            satisfaction = (
                "" if rng.random() < 0.05 else round(rng.normal(6 + means[2] / 15, 0.6), 1)
            )
            writer.writerow([f"{number:04}", *measures, channel, satisfaction, segment])


def tickets(path: Path, n_rows: int, month: int) -> None:
    rng = np.random.default_rng(month - 1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["ticket_id", "text"])
        for number in range(n_rows):
            subject, trouble = map(rng.choice, _TROUBLES[number % len(_TROUBLES)])
            start = rng.choice(["My", "Once more, my", "I see that my", "Our"])
            end = rng.choice(["", " Please call me.", " What can I do?", " Why is that?"])
            writer.writerow([number + 1, f"{start} {subject} {trouble}.{end}"])


def deliveries(path: Path, n_rows: int, month: int) -> None:
    rng = np.random.default_rng(month - 1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["delivery_id", "lat", "lon", "parcels"])
        for number in range(1, n_rows + 1):
            spread = 0.25 if rng.random() < _RURAL_SHARE else 0.015
            place = rng.normal(rng.choice(_TOWNS, p=_TOWN_SHARES), spread).round(4)
            writer.writerow([number, *place, rng.integers(1, 6)])


def embeddings(path: Path, n_rows: int, month: int) -> None:
    rng = np.random.default_rng(month - 1)
    topics = rng.integers(_TOPICS, size=n_rows)
    vectors = rng.standard_normal((_TOPICS, _DIMENSIONS))[topics]
    vectors += 2 * rng.standard_normal(vectors.shape)
    vectors *= rng.uniform(0.1, 10, (n_rows, 1))
    column = pyarrow.FixedSizeListArray.from_arrays(vectors.astype(np.float32).ravel(), _DIMENSIONS)
    names = [f"topic {topic}, document {row}" for row, topic in enumerate(topics)]
    parquet.write_table(pyarrow.table({"document": names, "embedding": column}), path)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (customers, tickets, deliveries, embeddings)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=tables)
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, default=60)
    parser.add_argument("--month", type=int, default=1, help="each has rows of its own")
    options = parser.parse_args()
    tables[options.table](options.path, options.rows, options.month)
