"""Finding the sentence encoder that COVEY_TEXT_MODEL names, and reading its settings."""

import glob
import json
import mmap
import posixpath
import re
from pathlib import Path
from typing import Any

from app.core.text.recipe import Recipe
from app.core.text.sentence_model import SentenceModel
from app.errors import StartError

_GRAPHS, _TOKENIZER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
# The files of sentence-transformers.
_MODULES, _TRANSFORMER = "modules.json", "sentence_bert_config.json"
_PROMPTS = "config_sentence_transformers.json"
# Its later versions keep the limit on tokens in these.
_LIMITS = {"tokenizer_config.json": "model_max_length", "config.json": "max_position_embeddings"}
# A larger number, like -1, stands for no limit.
_LARGEST_LIMIT = 10**9
# Its earlier versions have a flag for each pooling, and join them in this order.
_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}
# In onnx.proto, field 13 of a tensor has the key "location", and then a file's name and its length.
_LOCATION = re.compile(rb"\x6a[\x80-\xff]?[\x00-\x7f]\x0a\x08location\x12([\x80-\xff]?[\x00-\x7f])")


def load(name: str, *, may_fetch: bool) -> SentenceModel:
    """Take a folder, or the name of a model on the Hugging Face hub, with any `@revision`."""
    is_local = Path(name).is_dir()
    repository, _, revision = name.partition("@")
    folder = Path(name) if is_local else _snapshot(repository, revision, may_fetch=may_fetch)
    graph = next((each for each in _GRAPHS if (folder / each).is_file()), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"It needs {_TOKENIZER}, and {' or '.join(_GRAPHS)}.")
    external, home = _external_weights(folder, graph), folder
    if not is_local:
        name = f"{repository}@{folder.name}"
        if external:
            home = _real_files(repository, folder.name, [graph, *external], may_fetch=may_fetch)
    files = [home / graph, folder / _TOKENIZER, *(home / each for each in external)]
    return SentenceModel(name, files, *_settings(folder))


def fetch(name: str) -> SentenceModel:
    """Load it at a start, which a bad one should stop with its cause."""
    try:
        return load(name, may_fetch=True)
    except ImportError:
        raise StartError('COVEY_TEXT_MODEL needs an extra: pip install ".[text]"') from None
    # The hub, the tokenizer and onnxruntime have no narrower class in common.
    except Exception as error:
        cause = " ".join(str(error).split())
        message = f"COVEY_TEXT_MODEL is no folder or hub model that can be used. {cause}"
        raise StartError(message) from None


def _snapshot(repository: str, revision: str, *, may_fetch: bool) -> Path:
    """Return a folder in the hub's cache, which is named after its commit."""
    # This is an extra, which only a service with a model needs.
    from huggingface_hub import snapshot_download

    def download(revision: str | None, *wanted: str) -> Path:
        return Path(
            snapshot_download(
                repository,
                revision=revision,
                allow_patterns=list(wanted),
                local_files_only=not may_fetch,
            )
        )

    settings = _MODULES, _TRANSFORMER, _PROMPTS, "*Pooling/config.json"
    folder = download(revision or None, *_GRAPHS, _TOKENIZER, *settings)
    if modules := _read(folder / _MODULES):
        download(folder.name, *_LIMITS, *(f"{each['path']}/config.json" for each in modules))
    return folder


def _real_files(repository: str, commit: str, names: list[str], *, may_fetch: bool) -> Path:
    """The cache holds links, and onnxruntime follows none that leaves the graph's folder."""
    from huggingface_hub import cached_assets_path, snapshot_download

    folder = cached_assets_path("covey", repository, commit)
    if may_fetch:
        wanted = list(map(glob.escape, names))
        snapshot_download(repository, revision=commit, allow_patterns=wanted, local_dir=folder)
    return folder


def _external_weights(folder: Path, graph: str) -> list[str]:
    """Return the files that a graph names. Parsing it would take a library, and a copy of it."""
    names = set()
    with (
        (folder / graph).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        for found in _LOCATION.finditer(data):
            length = sum(byte % 128 << 7 * place for place, byte in enumerate(found[1]))
            name = data[found.end() : found.end() + length].decode()
            names.add(posixpath.normpath(posixpath.join(posixpath.dirname(graph), name)))
    return sorted(names)


def _settings(folder: Path) -> tuple[Recipe, list[str] | None]:
    """Return the recipe, and the modules that it does not cover if the model lists them."""
    modules = {each["type"].split(".")[-1]: each["path"] for each in _read(folder / _MODULES)}
    pooling = _read(folder / modules.get("Pooling", "1_Pooling") / "config.json")
    if "Pooling" in modules and not pooling:
        raise FileNotFoundError(f"It needs {modules['Pooling']}/config.json, as {_MODULES} says.")
    flagged = [way for flag, way in _POOLING_FLAGS.items() if pooling.get(f"pooling_mode_{flag}")]
    ways = pooling.get("pooling_mode") or flagged or "mean"

    transformer, general = _read(folder / _TRANSFORMER), _read(folder / _PROMPTS)
    stated = [_read(folder / name).get(key) for name, key in _LIMITS.items()] if modules else []
    limit = min((int(each) for each in stated if 0 < (each or 0) < _LARGEST_LIMIT), default=None)
    prompts = general.get("prompts") or {}
    for_clusters = next((name for name in prompts if name.lower() == "clustering"), None)
    recipe = Recipe(
        pooling=[ways] if isinstance(ways, str) else ways,
        most_tokens=transformer.get("max_seq_length") or limit,
        prefix=prompts.get(general.get("default_prompt_name") or for_clusters) or "",
        pools_prefix=pooling.get("include_prompt", True),
        lowers_case=transformer.get("do_lower_case", False),
        most_dimensions=general.get("truncate_dim"),
    )
    others = [kind for kind in modules if kind not in ("Transformer", "Pooling", "Normalize")]
    return recipe, others if modules else None


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
