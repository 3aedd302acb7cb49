"""An answer as a headline and a small table: in HTML for a notebook, and as text."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

_MOST_ROWS = 30


@dataclass(frozen=True)
class View:
    headline: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def as_html(self, warnings: Sequence[str]) -> str:
        header, *rows = self._cells()

        def line(cells: Sequence[str], tag: str) -> str:
            written = (f'<{tag} style="text-align:left">{html.escape(c)}</{tag}>' for c in cells)
            return f"<tr>{''.join(written)}</tr>"

        body = "".join(line(row, "td") for row in rows)
        notes = "".join(f"<p>Warning: {html.escape(each)}</p>" for each in warnings)
        # The classes keep a notebook from reading the text between two $ signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.headline)}</b></p>'
            f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>{notes}</div>"
        )

    def as_text(self, warnings: Sequence[str]) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([self.headline, *lines, *(f"Warning: {each}" for each in warnings)])

    def _cells(self) -> list[list[str]]:
        """A column that is empty in every row is left out."""
        rows = [list(map(_written, row)) for row in self.rows[:_MOST_ROWS]]
        kept = [n for n in range(len(self.header)) if any(row[n] for row in rows)]
        more = [["…"] * len(self.header)] * (len(self.rows) > _MOST_ROWS)
        return [[row[n] for n in kept] for row in [list(self.header), *rows, *more]]


def _written(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else "".join(c if c.isprintable() else " " for c in str(value))
