"""Print the table of benchmarks, as Markdown."""

import argparse
import math
from collections.abc import Callable, Mapping
from functools import partial

from benchmarks import over_http
from benchmarks.markdown import header, row
from benchmarks.measure import Measurement, measure
from benchmarks.work import COVEY
from benchmarks.works import WORKS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the works with one of these in its name")
    parser.add_argument("--growth", action="store_true", help="run Covey alone, on more rows")
    parser.add_argument("--alone", action="store_true", help="skip the peers")
    options = parser.parse_args()

    def wanted(name: str) -> bool:
        return not options.words or any(word.lower() in name.lower() for word in options.words)

    works = [work for work in WORKS.values() if wanted(work.name)]
    http_works = [work for work in over_http.HTTP_WORKS if wanted(work.name)]
    if options.growth:
        header("Work", "Rows", "Seconds", "Peak MB", "Time grows as", "Memory grows as")
        for work in works:
            _growth(work.name, work.scales, partial(measure, work.name, COVEY))
        for work in http_works:
            _growth(work.name, work.scales, partial(_alone_over_http, work))
        return

    header("Work", "Contender", "Seconds", "Covey is faster by", "Peak MB", "Quality")
    for work in (each for each in works if len(each.contenders) > 1):
        names = [COVEY] if options.alone else work.contenders
        results = {name: measure(work.name, name) for name in names}
        _compare(work.name, results, partial(work.quality, work.data(1)))
    for work in http_works:
        names = [COVEY] if options.alone else work.contenders
        results = over_http.measure(work, names)
        _compare(work.name, results, lambda words, _: words)


def _alone_over_http(work: over_http.HttpWork, scale: int) -> Measurement:
    with over_http.serving(COVEY) as server:
        return work.measure(server, scale)


def _compare(
    name: str,
    results: Mapping[str, Measurement | str],
    judge: Callable[[object, object], str],
) -> None:
    ours = results[COVEY]
    assert isinstance(ours, Measurement), f"{name}: Covey's run {ours}"
    for contender, result in results.items():
        if isinstance(result, str):
            row("", contender, "", "", "", result)
            continue
        ratio = result.seconds / ours.seconds
        row(
            name if result is ours else "",
            contender,
            f"{result.seconds:.3g}",
            "" if result is ours else f"{ratio:.2f}",
            f"{result.megabytes:,.0f}",
            judge(result.answer, ours.answer),
        )


def _growth(name: str, scales: tuple[int, ...], run: Callable[[int], Measurement | str]) -> None:
    first = None
    for scale in scales:
        result = run(scale)
        if isinstance(result, str):
            row("" if first else name, f"x{scale}", result, "", "", "")
            return
        powers = ["", ""]
        if first:
            ratios = result.seconds / first.seconds, result.megabytes / max(first.megabytes, 1)
            powers = [f"n^{math.log(ratio, scale):.1f}" for ratio in ratios]
        figures = f"{result.seconds:.3g}", f"{result.megabytes:,.0f}"
        row("" if first else name, f"x{scale}", *figures, *powers)
        first = first or result


if __name__ == "__main__":
    main()
