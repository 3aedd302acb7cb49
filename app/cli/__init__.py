"""The `covey` command."""

import argparse
import importlib
import json
import sys

from app import __version__

# Every child of a server imports this module, so each command imports what it needs.

_ON_A_FILE = {
    "cluster": "put a file's rows into clusters",
    "reduce": "give each row a few coordinates",
    "select-k": "choose the number of clusters",
    "evaluate": "score the labels in a column",
    "predict": "put new rows in a saved model's clusters",
    "transform": "give new rows a saved model's coordinates",
    "drift": "see whether new rows are still like those of a model's fit",
}
_EXAMPLES = """\
examples:
  covey cluster customers.csv -o segments.csv --report segments.html
  covey cluster customers.csv -k 5 --exclude year --save-as segments
  covey models name segments 0=Dormant 1=Loyal
  covey predict segments october.xlsx -o scored.xlsx

`covey COMMAND --help` lists its main options. Settings are COVEY_* environment variables."""
_INTERRUPTED = 130


def main() -> None:
    try:
        _run(_parser(sys.argv[1:2]).parse_args())
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _run(arguments: argparse.Namespace) -> None:
    match arguments.command:
        case "openapi":
            print(json.dumps(importlib.import_module("app.main").app.openapi(), indent=2))
        case "compile":
            importlib.import_module("app.server.compute.tasks")
        case "keys":
            importlib.import_module("app.cli.keys").run(arguments)
        case "serve" | "worker":
            importlib.import_module("app.cli.serve").run(arguments)
        case _:
            importlib.import_module("app.cli.local").run(arguments)


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    """Only the chosen command gets its options, which come from the API's schemas."""
    parser = argparse.ArgumentParser(
        prog="covey",
        description="Clustering and dimensionality reduction, on a file or over HTTP.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"covey {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, words in (
        _ON_A_FILE | {"models": "list, name, edit, export and import models"}
    ).items():
        description = f"{words.capitalize()}."
        command = commands.add_parser(
            name, help=words, description=description, allow_abbrev=False, add_help=name == "models"
        )
        if [name] == chosen:
            importlib.import_module("app.cli.options").add_to(command, name)

    serve = commands.add_parser("serve", help="serve the API and run jobs")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="leave jobs to `covey worker`")
    worker = commands.add_parser("worker", help="only run jobs")
    worker.add_argument("--port", type=int, help="serve /health, /ready and /metrics on this port")
    for command in (serve, worker):
        command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")

    keys = commands.add_parser("keys", help="make a key for COVEY_KEYS_FILE")
    if chosen == ["keys"]:
        importlib.import_module("app.cli.keys").add_to(keys)
    commands.add_parser("compile", help="compile the kernels now, and not at their first use")
    commands.add_parser("openapi", help="print the OpenAPI document")
    return parser
