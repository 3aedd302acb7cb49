"""Measure the service under load: `python -m benchmarks.load [NAME ...]`."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.load.after_the_fit import client, command, scoring
from benchmarks.load.extremes import history, large, queues, stalled, teams, waiters, wide
from benchmarks.load.limits import limits
from benchmarks.load.traffic import flood, soak, takeover, workers
from benchmarks.markdown import header, row
from tests.support import servers


def main() -> None:
    everything = (
        flood,
        soak,
        workers,
        takeover,
        limits,
        stalled,
        waiters,
        queues,
        teams,
        wide,
        history,
        large,
        command,
        client,
        scoring,
    )
    loads = {load.__name__: load for load in everything}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(loads)}; default: all")
    names = parser.parse_args().names or loads
    if unknown := set(names) - set(loads):
        parser.error(f"there is no load named {unknown.pop()}")
    header("Load", "Measured", "Target")
    all_met = True
    for name in names:
        if name in ("workers", "takeover") and servers.MISSING:
            row(name, f"skipped: {' and '.join(servers.MISSING)} not found", "")
            continue
        with tempfile.TemporaryDirectory() as folder:
            for figure in loads[name](Path(folder)):
                missed = "" if figure.met else ", **missed**"
                row(figure.name, figure.value, figure.target + missed)
                all_met &= figure.met
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
