"""Exports on a disk that is nearly full."""

import contextlib
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

from app.formats.writing.destination import temporary_folder
from app.settings import Settings
from app.storage.process_folder import ProcessFolder
from tests.support.harness import COVEY, SIX, Service, environment, problem

MB = 1_000_000
FORMATS = "csv", "parquet", "xlsx", "html", "png", "svg"
ROWS = np.random.default_rng(0).normal(size=(10_000, 20))
"""Each format of table needs over 1 MB for them."""


@pytest.fixture
def small_disk(tmp_path):
    """Give a command's prefix, and a folder in which that command alone sees a disk of 30 MB."""
    (folder := tmp_path / "disk").mkdir()
    mounting = 'mount -t tmpfs -o size=30m none "$0" && exec "$@"'
    prefix = "unshare", "--map-root-user", "--mount", "sh", "-c", mounting, folder
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("This user cannot mount a tmpfs with unshare")
    return prefix, folder


@contextlib.contextmanager
def watching(disk):
    """Collect how much of the disk is free, from moment to moment."""
    seen, done = [], threading.Event()

    def watch():
        while not done.wait(0.001):
            seen.append(shutil.disk_usage(disk).free)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


@pytest.mark.slow
@pytest.mark.parametrize("reserve_mb", [5, 0])
def test_a_table_that_does_not_fit_is_refused_and_its_space_freed(small_disk, reserve_mb):
    prefix, folder = small_disk
    with Service(folder, (*prefix, COVEY, "serve"), min_free_disk_mb=reserve_mb) as covey:
        disk = Path(f"/proc/{covey.process.pid}/root{folder}")
        text = "\n".join(",".join(map(str, row)) for row in ROWS.tolist())
        body = {"dataset": covey.upload(text.encode()), "n_clusters": 2, "scores": False}
        # The last leaves room for a workbook's rows, but not for packing them.
        for room, formats in (MB, FORMATS[:3]), (14 * MB, ["xlsx"]):
            (disk / "filler").unlink(missing_ok=True)
            filler = shutil.disk_usage(disk).free - reserve_mb * MB - room
            (disk / "filler").write_bytes(bytes(filler))
            for kind in formats:
                for cells in "parsed", "original":
                    with watching(disk) as free:
                        response = covey.post(
                            f"/cluster/export?format={kind}&cells={cells}", **body
                        )
                    problem(response, 503, "disk_full")
                    assert min(free) > (reserve_mb - 0.1) * MB
                    assert shutil.disk_usage(disk).free > (reserve_mb - 0.1) * MB + room
        assert covey.post("/cluster/export?format=csv", **body).status_code == 200


def test_no_format_is_written_into_the_reserve(beside):
    full = beside(min_free_disk_mb=1e9, wait=False)
    full.wait_until_ready("/health")
    for kind in FORMATS:
        response = full.post(f"/cluster/export?format={kind}", data=SIX, n_clusters=2)
        assert "COVEY_MIN_FREE_DISK_MB" in problem(response, 503, "disk_full")["detail"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "prefix", "settings", "cause"),
    [
        ("xlsx", ["prlimit", "--fsize=1800000"], {}, "no room"),
        ("parquet", ["prlimit", "--fsize=1800000"], {}, "no room"),
        ("csv", [], {"min_free_disk_mb": 1e9}, "COVEY_MIN_FREE_DISK_MB"),
    ],
)
def test_the_command_says_so_and_leaves_the_old_file(tmp_path, kind, prefix, settings, cause):
    if prefix and not shutil.which(prefix[0]):
        pytest.skip(f"{prefix[0]} is not on the PATH")
    np.save(tmp_path / "rows.npy", ROWS)
    (old := tmp_path / f"out.{kind}").write_text("old")
    done = subprocess.run(
        [*prefix, COVEY, "reduce", "rows.npy", "-o", old.name],
        cwd=tmp_path,
        env=environment(tmp_path / "data", **settings),
        capture_output=True,
        text=True,
        check=False,
    )
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.startswith("Error: "), cause in line) == (1, True, True)
    assert (old.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)


def test_what_a_killed_writer_leaves_is_removed(tmp_path):
    with ProcessFolder(Settings(data_dir=tmp_path)) as folder:
        with contextlib.suppress(TimeoutError), folder.scratch() as path:
            temporary_folder(path).mkdir()
            (temporary_folder(path) / "rows").write_text("rows")
            raise TimeoutError
        assert list(path.parent.iterdir()) == []
