"""The options of the commands that need no server, and their help."""

import argparse
import re
from pathlib import Path
from typing import Any, cast, get_args

from app.cli import flags
from app.cli.flags import Flag
from app.core.preprocessing.column_types import NAMED_TYPES
from app.service.endpoints import Cells, ModelRoute, Plot, Route
from app.service.requests import REQUEST_TYPES
from app.service.schemas.base import DataRequest
from app.settings import DEFAULT_WORKSPACE, WORKSPACE_PATTERN
from app.storage.models import ALIAS_PATTERN

DEFAULTS: dict[Route, dict[str, object]] = {
    "cluster": {"method": "auto", "prepare": "auto"},
    "reduce": {"method": "pca", "prepare": "auto"},
    "select_k": {"prepare": "auto"},
    "evaluate": {"prepare": "auto"},
}
_MOST_USED = ("method", "n_clusters", "k_max", "n_components", "labels", "save_as")
_IN_SHORT_HELP = {
    *_MOST_USED,
    *("features", "exclude", "describe", "group_by", "sheet"),
    *("help", "help_all", "model", "version", "file", "output", "report", "json", "check"),
}
_HELP = {
    "method": "The method.",
    "n_clusters": "The number of clusters. Without it, `auto` chooses.",
    "labels": "The column that holds each row's cluster.",
    "labels_true": "A column of known classes, to score the clusters against.",
    "known_labels": "A column that has a label for a few rows, to guide the others.",
    "sample_weight": "A column that says how many rows each row stands for.",
    "types": f"What a column holds: {', '.join(NAMED_TYPES)}, or levels as in ordinal:S,M,L.",
    "id_column": "The column that names the rows. Default: detected.",
    "pivot": "With --group-by: --pivot columns=WEEK --pivot values=SALES.",
    "na_values": "Cells that mean no value, such as -999,unknown, or q1=99 for one column.",
    "scores": "--no-scores skips the scores, which take time.",
    "include": "More to compute, for --json or as columns of the output.",
}
_METAVARS = {"column": "COLUMN", "pairs": "COLUMN=VALUE", "list": "A,B", "value": "VALUE"}


def route_of(command: str) -> Route:
    return cast(Route, command.replace("-", "_"))


class _Help(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        for action in parser._actions:
            if self.dest == "help" and action.dest not in _IN_SHORT_HELP:
                action.help = argparse.SUPPRESS
        parser.print_help()
        parser.exit()


def add_to(parser: argparse.ArgumentParser, command: str) -> None:
    if command == "models":
        _add_models(parser)
        return
    route = route_of(command)
    uses_model = route in get_args(ModelRoute)
    parser.usage = f"covey {command} {'MODEL ' * uses_model}FILE [-o FILE] [options]"
    parser.add_argument("-h", "--help", action=_Help, nargs=0, help="show the most used options")
    parser.add_argument("--help-all", action=_Help, nargs=0, help="show all the options")
    _add_workspace(parser)
    if uses_model:
        _add_model(parser)
    parser.add_argument(
        "file",
        metavar="FILE",
        help="CSV, TSV, JSON, Excel, Parquet, npy, npz, mtx, SPSS, Stata, ARFF or a zip of one; "
        "- for standard input",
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
    parser.add_argument(
        "--version", type=_version, metavar="N", help=f"or an alias; default: {default}"
    )


def _add_workspace(parser: argparse.ArgumentParser, default: str = DEFAULT_WORKSPACE) -> None:
    parser.add_argument(
        "--workspace",
        type=workspace_name,
        default=default,
        metavar="NAME",
        help=f"whose models to use; default: {DEFAULT_WORKSPACE}",
    )


def workspace_name(text: str) -> str:
    if not re.fullmatch(WORKSPACE_PATTERN, text):
        raise argparse.ArgumentTypeError("it should be lower-case letters, digits, - and _")
    return text


def _version(text: str) -> int | str:
    if text.isdecimal() and int(text):
        return int(text)
    if not re.fullmatch(ALIAS_PATTERN, text):
        raise argparse.ArgumentTypeError("it should be a whole number from 1, or an alias")
    return text


def _numbers(text: str) -> list[int]:
    return [int(each) for each in text.split(",")]


def _add_models(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Models are kept in COVEY_DATA_DIR (default: .covey), where a server finds them."
    )
    parser.add_argument("--json", action="store_true", help="print the API's answer")
    _add_workspace(parser)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")

    def add(name: str, words: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=words, description=f"{words.capitalize()}.")
        action.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print the API's answer"
        )
        _add_workspace(action, argparse.SUPPRESS)
        return action

    add("list", "list the models, as `covey models` alone does")
    _add_model(add("show", "describe a model and its clusters"))
    _add_model(naming := add("name", "name a model's clusters"))
    naming.add_argument(
        "names", nargs="+", metavar="NUMBER=NAME", help="such as 0=Dormant; 0= takes a name away"
    )
    _add_model(merging := add("merge", "make one cluster of several, as a new version"))
    merging.add_argument("groups", nargs="+", type=_numbers, metavar="A,B", help="such as 0,3")
    _add_model(splitting := add("split", "cut a cluster into parts, as a new version"))
    splitting.add_argument("cluster", type=int, metavar="CLUSTER", help="its number")
    splitting.add_argument("file", metavar="FILE", help="the rows of the fit, or others like them")
    splitting.add_argument(
        "-k", "--n-clusters", type=int, metavar="K", help="default: as many as it shows"
    )
    for flag in flags.OF_A_FILE.values():
        _add_flag(splitting, flag, "predict", is_shared=True)
    _add_model(rules := add("rules", "show a few plain rules that repeat the clusters"))
    rules.add_argument("--format", choices=("text", "sql"), default="text", help="default: text")
    _add_model(aliasing := add("alias", "give a version a name, such as production"))
    aliasing.add_argument("alias", metavar="ALIAS", help="for --version, and ?version= on a server")
    aliasing.add_argument("--delete", action="store_true", help="remove the alias")
    _add_model(export := add("export", "write one version as a file"))
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: MODEL.covey")
    adding = add("import", "save such a file as a model's next version")
    adding.add_argument("model", metavar="MODEL", help="the name to save it under")
    adding.add_argument("file", metavar="FILE", help="from `covey models export`, or from a server")
    _add_model(add("delete", "delete a model, or one version"), "all of them")
