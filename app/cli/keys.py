"""`covey keys new`."""

import json
import secrets
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import get_args

from app.cli.options import workspace_name
from app.server.caller import Role
from app.server.keys import LONGEST_NAME, Entry, digest
from app.settings import DEFAULT_WORKSPACE


def add_to(parser: ArgumentParser) -> None:
    words = "print a new key's entry for the file, and the key itself on standard error"
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    new = actions.add_parser("new", help=words, description=f"{words.capitalize()}.")
    new.add_argument("--name", type=_name, help="for the log, and a job's submitted_by")
    new.add_argument(
        "--workspace", type=workspace_name, default=DEFAULT_WORKSPACE, help="default: %(default)s"
    )
    new.add_argument("--role", choices=get_args(Role), default="write", help="default: %(default)s")


def _name(text: str) -> str:
    if not text.isprintable() or not 0 < len(text) <= LONGEST_NAME:
        raise ArgumentTypeError(f"it should be 1 to {LONGEST_NAME} printable characters")
    return text


def run(arguments: Namespace) -> None:
    key = secrets.token_hex(24)
    sha256 = digest(key.encode())
    name = arguments.name or f"key-{sha256[:8]}"
    entry = Entry(name=name, workspace=arguments.workspace, role=arguments.role, sha256=sha256)
    print(f"The key, which is shown only now: {key}", file=sys.stderr)
    print("\n[[keys]]")
    for field, value in entry:
        print(field, "=", json.dumps(value, ensure_ascii=False))
