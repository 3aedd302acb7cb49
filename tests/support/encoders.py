"""A tiny sentence encoder, whose vector for a token is a row of a table, and a hub to serve it."""

import contextlib
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
from tokenizers import Tokenizer, Truncation, models, pre_tokenizers, processors

WORDS = ["[UNK]", "[CLS]", "[SEP]", "topic", "red", "green", "blue"]
_FLOAT, _INT64 = 1, 7


def vectors(seed=0):
    return np.random.default_rng(seed).normal(size=(len(WORDS), 64)).astype(np.float32)


def encoder_files(seed=0, *, external=None, pools=False, most_tokens=128):
    """`external` names a file for the table. A graph that `pools` also has the maximum."""
    table = vectors(seed)
    tensor = _message((1, len(table)), (1, table.shape[1]), (2, _FLOAT), (8, "table"))
    files = {f"onnx/{external}": table.tobytes()} if external else {}
    if external:
        tensor += _message((13, _message((1, "location"), (2, external))), (14, 1))
    else:
        tensor += _message((9, table.tobytes()))
    graph = _message(
        (1, _message((1, "table"), (1, "input_ids"), (2, "tokens"), (4, "Gather"))),
        (2, "tiny"),
        (5, tensor),
        (11, _value("input_ids", _INT64)),
        (12, _value("tokens", _FLOAT)),
    )
    if pools:
        axes, flat = (
            _message((1, "axes"), (8, 1), (20, 7)),
            _message((1, "keepdims"), (3, 0), (20, 2)),
        )
        node = _message(
            (1, "tokens"), (2, "sentence_embedding"), (4, "ReduceMax"), (5, axes), (5, flat)
        )
        graph += _message((1, node), (12, _value("sentence_embedding", _FLOAT)))

    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        [{"ids": [1]}, {"seq": "A"}, {"ids": [2]}]
    )
    tokenizer.truncation = most_tokens and Truncation(most_tokens)
    return files | {
        "onnx/model.onnx": _message((1, 8), (7, graph), (8, _message((2, 13)))),
        "tokenizer.json": tokenizer.to_str().encode(),
    }


def settings_files(pooling=None, transformer=None, prompts=None, modules=("Normalize",)):
    """Return the files that sentence-transformers saves beside a model."""
    listed = [
        {"path": f"{n}_{kind}" if n else "", "type": f"sentence_transformers.models.{kind}"}
        for n, kind in enumerate(["Transformer", "Pooling", *modules])
    ]
    contents = {
        "modules.json": listed,
        "1_Pooling/config.json": pooling or {"pooling_mode_mean_tokens": True},
        "sentence_bert_config.json": transformer or {"max_seq_length": 256},
        "config_sentence_transformers.json": prompts or {},
    }
    return {name: json.dumps(content).encode() for name, content in contents.items()}


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return str(folder)


@contextlib.contextmanager
def hub(revisions):
    """Serve one repository's files for each revision. Yield the address, and the files sent."""
    commits = {name: hashlib.sha1(name.encode()).hexdigest() for name in revisions}
    commits |= {commit: commit for commit in commits.values()}
    trees, sent = {commits[name]: files for name, files in revisions.items()}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def do_HEAD(self):
            headers = {}
            match unquote(urlsplit(self.path).path).split("/")[1:]:
                case ["api", "models", _, _, "revision", revision] if revision in commits:
                    body = json.dumps({"id": "tiny/encoder", "sha": commits[revision]}).encode()
                case ["api", "models", _, _, "tree", commit]:
                    listed = [
                        {"type": "file", "path": name, "size": len(each), "oid": _oid(each)}
                        for name, each in trees[commit].items()
                    ]
                    body = json.dumps(listed).encode()
                case [_, _, "resolve", commit, *path]:
                    body = trees[commit]["/".join(path)]
                    headers = {"X-Repo-Commit": commit, "ETag": f'"{_oid(body)}"'}
                    sent.append("/".join(path))
                case _:
                    body, headers = b"", {"X-Error-Code": "RevisionNotFound"}
            self.send_response(404 if "X-Error-Code" in headers else 200)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            return body

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", sent
        finally:
            server.shutdown()


def _oid(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def _value(name, kind):
    return _message((1, name), (2, _message((1, _message((1, kind))))))


def _message(*fields):
    """Write protocol buffers, with the fields' numbers of onnx.proto."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)
