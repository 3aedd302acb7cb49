"""A download is streamed, and takes an older file's place only when it is whole."""

import os
import resource
import stat
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from covey import CoveyError
from tests.support.harness import SIX

MEGABYTE = bytes(range(250)) * 4_000


@pytest.fixture
def archives():
    """A server that promises 40 MB, and sends as many as the next of its `sizes` says."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Length", 40 * len(MEGABYTE))
            self.end_headers()
            for _ in range(server.sizes.pop(0)):
                self.wfile.write(MEGABYTE)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.csv").write_text("old")
    return path


def test_a_download_starts_again_when_cut_and_is_never_held_whole(connect, archives, old):
    archives.sizes, client = [3, 40], connect(archives.url)
    tracemalloc.start()
    try:
        client.export_model("large", old)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(MEGABYTE)
    assert old.read_bytes() == 40 * MEGABYTE


def test_a_cut_download_leaves_the_old_file(connect, archives, old):
    archives.sizes = [3]
    with pytest.raises(httpx.RemoteProtocolError):
        connect(archives.url, retries=0).export_model("large", old)
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


@pytest.mark.slow
def test_a_refusal_or_a_lack_of_room_leaves_the_old_file(connect, covey, name, old):
    client = connect(covey.url)
    fit = client.cluster(SIX, n_clusters=2, save_as=name)
    with pytest.raises(CoveyError, match="no model"):
        client.export_model(f"{name}-not", old)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for write in lambda: client.export(fit, old), lambda: client.export_model(name, old):
        with pytest.raises(OSError, match=r"too large.*old\.csv"):  # noqa: PT012
            resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
            try:
                write()
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_a_link_a_private_file_and_a_pipe_stay_what_they_are(client, old):
    fit, link, pipe = client.cluster(SIX, n_clusters=2), *map(old.with_name, ["a.csv", "b.csv"])
    old.chmod(0o600)
    link.symlink_to(old)
    client.export(fit, link)
    assert (link.is_symlink(), stat.S_IMODE(old.stat().st_mode)) == (True, 0o600)
    assert old.read_text().startswith('"x0","x1","cluster"')
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as threads:
        piped = threads.submit(pipe.read_text)
        client.export(fit, pipe)
    assert (pipe.is_fifo(), piped.result()) == (True, old.read_text())
