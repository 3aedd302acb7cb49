"""The options of the commands that need no server, and their help."""

import argparse
from pathlib import Path
from typing import Any, cast, get_args

from app.cli import flags
from app.cli.flags import Flag
from app.service.endpoints import Cells, ModelRoute, Plot, Route
from app.service.schemas.base import DataRequest
from app.service.schemas.requests import REQUEST_TYPES

DEFAULTS: dict[Route, dict[str, object]] = {
    "cluster": {"method": "auto", "prepare": "auto"},
    "reduce": {"method": "pca", "prepare": "auto"},
    "select_k": {"prepare": "auto"},
    "evaluate": {"prepare": "auto"},
}
_MOST_USED = ("method", "n_clusters", "k_min", "k_max", "n_components", "labels", "save_as")
_HELP = {
    "method": "The method.",
    "n_clusters": "The number of clusters. Without it, `auto` chooses.",
    "labels": "The column that holds each row's cluster.",
    "labels_true": "A column of known classes, to score the clusters against.",
    "sample_weight": "A column that says how many rows each row stands for.",
    "types": "What a column holds: number, category, date, text, or levels as in ordinal:S,M,L.",
    "id_column": "The column that names the rows. Default: detected.",
    "scores": "--no-scores skips the scores, which take time.",
    "include": "More to compute, for --json or as columns of the output.",
}
_METAVARS = {"column": "COLUMN", "pairs": "COLUMN=VALUE", "list": "A,B", "value": "VALUE"}


def route_of(command: str) -> Route:
    return cast(Route, command.replace("-", "_"))


def add_to(parser: argparse.ArgumentParser, command: str) -> None:
    if command == "models":
        _add_models(parser)
        return
    route = route_of(command)
    uses_model = route in get_args(ModelRoute)
    parser.usage = f"covey {command} {'MODEL ' * uses_model}FILE [-o FILE] [options]"
    if uses_model:
        _add_model(parser)
    parser.add_argument(
        "file", metavar="FILE", help="CSV, TSV, JSON, xlsx, Parquet or npy; - for standard input"
    )
    _add_outputs(parser.add_argument_group("output"), route)
    titles = "most used", "preparing the columns", "more", "for some methods", "reading the file"
    most_used, preparing, more, of_methods, reading = map(parser.add_argument_group, titles)
    for field, flag in flags.of_request(route).items():
        is_shared = len(flag.infos) == len(REQUEST_TYPES[route].models)
        group = most_used if field in _MOST_USED else more if is_shared else of_methods
        is_preparing = field in DataRequest.model_fields and field != "random_state"
        _add_flag(preparing if is_preparing else group, flag, route, is_shared=is_shared)
    for flag in flags.OF_A_FILE.values():
        _add_flag(reading, flag, route, is_shared=True)


def _add_outputs(group: Any, route: Route) -> None:
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="write the answer, with your rows if it is one for each: .csv, .xlsx, .parquet, or - "
        "for CSV on standard output. A .png or .svg is a picture.",
    )
    group.add_argument(
        "--report", type=Path, metavar="FILE", help="write a report in one HTML file"
    )
    group.add_argument("--json", action="store_true", help="print the API's result")
    group.add_argument("--plot", choices=get_args(Plot), help="the picture that -o is to hold")
    group.add_argument(
        "--cells",
        choices=get_args(Cells),
        help="write your cells as they were typed, or as they were read; default: as typed, unless "
        "they go from another format to Parquet",
    )
    if route == "drift":
        group.add_argument("--check", action="store_true", help="exit with 3 if there is drift")


def _add_flag(group: Any, flag: Flag, route: Route, *, is_shared: bool) -> None:
    info = next(iter(flag.infos.values()))
    words = _HELP.get(flag.field) or info.description or ""
    defaults = {repr(each.default) for each in flag.infos.values()}
    default = DEFAULTS.get(route, {}).get(flag.field)
    if default is None and len(defaults) == 1 and isinstance(info.default, str | int | float):
        default = None if flag.kind == "switch" else info.default
    if flag.field in ("missing", "scale"):
        default = "what --prepare chooses"
    if flag.choices and flag.kind != "pairs":
        words += f" From: {', '.join(flag.choices)}."
    words += "" if default is None else f" Default: {default}."
    if not is_shared and flag.field != "n_clusters":
        words = f"({', '.join(flag.infos)}) {words}"
    options: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    if flag.kind != "switch":
        action = "append" if flag.kind in ("list", "pairs") else "store"
        metavar = {"n_clusters": "K", "save_as": "NAME"}.get(flag.field) or _METAVARS[flag.kind]
        options = {"action": action, "metavar": metavar}
    help_text = flags.reworded(words, route).replace("`", "").replace("%", "%%")
    group.add_argument(
        *dict.fromkeys([flag.name, flag.long_name]), dest=flag.field, help=help_text, **options
    )


def _add_model(parser: argparse.ArgumentParser, default: str = "the newest") -> None:
    parser.add_argument("model", metavar="MODEL", help="the name that was given as --save-as")
    parser.add_argument("--version", type=_version, metavar="N", help=f"default: {default}")


def _version(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("it should be a whole number from 1")
    return int(text)


def _add_models(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Models are kept in COVEY_DATA_DIR (default: .covey), where a server finds them."
    )
    parser.add_argument("--json", action="store_true", help="print the API's answer")
    actions = parser.add_subparsers(dest="action", metavar="ACTION")

    def add(name: str, words: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=words, description=f"{words.capitalize()}.")
        action.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print the API's answer"
        )
        return action

    add("list", "list the models, as `covey models` alone does")
    _add_model(add("show", "describe a model and its clusters"))
    _add_model(naming := add("name", "name a model's clusters"))
    naming.add_argument(
        "names", nargs="+", metavar="NUMBER=NAME", help="such as 0=Dormant; 0= takes a name away"
    )
    _add_model(export := add("export", "write one version as a file"))
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: MODEL.covey")
    adding = add("import", "save such a file as a model's next version")
    adding.add_argument("model", metavar="MODEL", help="the name to save it under")
    adding.add_argument("file", metavar="FILE", help="from `covey models export`, or from a server")
    _add_model(add("delete", "delete a model, or one version"), "all of them")
