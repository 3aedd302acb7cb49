"""Print the tables of quality, as Markdown."""

import argparse
from pathlib import Path

from benchmarks.quality.parts import PARTS
from benchmarks.work import covey


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the labelled sets; see docs/quality.md")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    options = parser.parse_args()
    if not any(options.folder.glob("*/*.*")):
        parser.error(
            f"{options.folder} has no folders of sets. See docs/quality.md for the layout."
        )
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"No part is called {min(unknown)}. Choose from {', '.join(PARTS)}.")
    # The first call loads the kernels, which no figure should include.
    covey("cluster", dataset="iris", method="auto")
    for name in options.parts or PARTS:
        PARTS[name](options.folder)


if __name__ == "__main__":
    main()
