"""What a command shows: progress and tables on a terminal, and plain text anywhere else."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TextIO

from app.core.types import Progress, silent


@dataclass(frozen=True)
class Summary:
    headline: str
    sentences: Sequence[str] = ()
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    closing: list[str] = field(default_factory=list)


def printable(text: object) -> str:
    """Return one line. An escape character in a caller's text would command the terminal."""
    return "".join(
        " " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in str(text)
    )


def show(summary: Summary, stream: TextIO) -> None:
    opening = list(map(printable, filter(None, [summary.headline, " ".join(summary.sentences)])))
    rows = [list(map(printable, row)) for row in summary.rows]
    if stream.isatty():
        _show_styled(opening, summary.header, rows, stream)
    else:
        table = [summary.header, *rows] if rows else []
        stream.writelines(f"{line}\n" for line in [*opening, *map("\t".join, table)])
    stream.writelines(f"{printable(line)}\n" for line in summary.closing)


def _show_styled(
    opening: Sequence[str], header: Sequence[str], rows: Sequence[Sequence[str]], stream: TextIO
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(file=stream)
    for position, line in enumerate(opening):
        console.print(Text(line, "" if position else "bold"))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, title in enumerate(header):
        is_amount = all(row[position][:1].isdigit() and len(row[position]) < 16 for row in rows)
        table.add_column(title, justify="right" if is_amount else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    if rows:
        console.print(table)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = progress.SpinnerColumn(), *progress.Progress.get_default_columns()[:3]
    with progress.Progress(
        *columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda fraction, stage: bar.update(task, completed=fraction, description=stage)
