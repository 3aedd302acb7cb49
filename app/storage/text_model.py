"""Finding the sentence encoder that COVEY_TEXT_MODEL names."""

from pathlib import Path

from app.core.text.sentence_model import SentenceModel
from app.errors import StartError

_WEIGHTS, _TOKENIZER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"


def load(name: str, *, may_fetch: bool) -> SentenceModel:
    """Take a folder, or the name of a model on the Hugging Face hub."""
    folder = Path(name)
    if not folder.is_dir():
        # This is an extra, which only a service with a model needs.
        from huggingface_hub import snapshot_download

        wanted = [*_WEIGHTS, _TOKENIZER]
        folder = Path(
            snapshot_download(name, allow_patterns=wanted, local_files_only=not may_fetch)
        )
    weights = [folder / each for each in _WEIGHTS if (folder / each).is_file()]
    if not weights or not (folder / _TOKENIZER).is_file():
        raise FileNotFoundError(f"It needs {_TOKENIZER}, and {' or '.join(_WEIGHTS)}.")
    return SentenceModel(name, weights[0], folder / _TOKENIZER)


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
