"""The client's types say what the OpenAPI document does."""

import inspect
import json
from typing import get_args, get_type_hints

import pytest

import app
import covey
from covey import AsyncClient, Client, options
from tests.support.harness import ROOT

DOCUMENT = json.loads((ROOT / "openapi" / "openapi.json").read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]
# The client fills these in from the table.
OF_THE_TABLE = {"data", "index"}


def walk(node):
    """Yield a schema and all that it is made of, but not the schemas of its fields."""
    if isinstance(node, dict):
        node = SCHEMAS[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        yield node
    for key, part in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(part, dict | list) and key not in ("properties", "enum", "examples"):
            yield from walk(part)


def request_fields(path):
    """Return the words that each field may be, over all the methods."""
    body = DOCUMENT["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
    fields = {}
    for request in walk(body):
        for name, field in request.get("properties", {}).items():
            for part in walk(field):
                words = part.get("enum", [part["const"]] if "const" in part else [])
                fields.setdefault(name, set()).update(words)
    return {name: words for name, words in fields.items() if name not in OF_THE_TABLE}


def literals(hint):
    return {hint} if isinstance(hint, str) else set().union(*map(literals, get_args(hint)))


@pytest.mark.parametrize(
    ("path", "typed"),
    [
        ("/cluster", options.ClusterOptions),
        ("/reduce", options.ReduceOptions),
        ("/select-k", options.SelectKOptions),
        ("/evaluate", options.EvaluateOptions),
        ("/models/{name}/predict", options.PredictOptions),
    ],
)
def test_the_keywords_and_their_choices_are_the_requests(path, typed):
    hints, of_a_file = get_type_hints(typed), get_type_hints(options.FileOptions)
    ours = {name: literals(hint) for name, hint in hints.items() if name not in of_a_file}
    ours |= {"labels": set()} if path == "/evaluate" else {}
    theirs = request_fields(path)
    # It is an option of a file too.
    ours |= {"na_values": literals(hints["na_values"])} if "na_values" in theirs else {}
    # The service's own lists of these grow, so the client takes any name.
    open_ended = {"types", *["include"] * (path == "/cluster")} & theirs.keys()
    assert ours == theirs | {name: set() for name in open_ended}


def test_the_options_for_a_file_are_the_uploads():
    form = DOCUMENT["paths"]["/datasets"]["post"]["requestBody"]["content"]["multipart/form-data"]
    fields = {name for part in walk(form["schema"]) for name in part.get("properties", ())}
    assert get_type_hints(options.FileOptions).keys() == fields - {"file", "ttl_s"}


@pytest.mark.parametrize(
    "name",
    [name for name in covey.__all__ if name.endswith(("Result", "Model")) and name != "Result"],
)
def test_a_results_attributes_are_its_fields(name):
    declared = {each for each in get_type_hints(getattr(covey, name)) if each[0] != "_"}
    fields = SCHEMAS["ModelDescription" if name == "Model" else name]["properties"]
    assert declared - {"job_id"} == fields.keys()


def test_both_clients_have_the_same_calls_and_the_services_version():
    def calls(client):
        return {name for name, _ in inspect.getmembers(client) if name[0] != "_"}

    assert calls(Client) ^ calls(AsyncClient) == {"close", "aclose"}
    assert covey.__version__ == app.__version__
