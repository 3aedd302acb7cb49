"""Running the examples of a page of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.harness import ROOT

SHOWN_URL = "http://127.0.0.1:8000"


def sections(page):
    """Return each section's code blocks, by its heading and then by their language."""
    _, *parts = re.split(r"^## (.*)\n", (ROOT / "docs" / page).read_text(), flags=re.M)
    blocks = (dict(re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S)) for text in parts[1::2])
    return dict(zip(parts[::2], blocks, strict=True))


def blocks(page, language):
    """Return a page's code blocks in one language. The path is from the repository's folder."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def run(command, folder, script="", **variables):
    """Return what a command prints, with the tests' own tools first on its PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    ended = subprocess.run(
        command, input=script, cwd=folder, env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout[-2000:] + ended.stderr[-4000:]
    return ended.stdout


def run_shell(script, folder, **variables):
    return run(["sh", "-e"], folder, script, **variables)


def run_python(script, folder):
    return run([sys.executable, "-"], folder, script, PYTHONPATH=ROOT / "client")


def like_the_repository(folder):
    """Give a folder the files that the examples read, so that what they write stays in it."""
    for name in ("samples", "openapi"):
        (folder / name).symlink_to(ROOT / name)
    return folder
