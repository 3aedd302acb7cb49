"""Real servers on loopback: PostgreSQL, PgBouncer and S3 for several hosts, and nginx."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
import pytest

from tests.support.harness import ROOT, eventually, free_port

_PLACES = os.pathsep.join(
    [
        os.environ["PATH"],
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
        str(ROOT / ".tools" / "bin"),
        "/usr/sbin",
    ]
)
PG_CTL, WEED, PGBOUNCER, NGINX = (
    shutil.which(program, path=_PLACES) for program in ("pg_ctl", "weed", "pgbouncer", "nginx")
)
MISSING = [name for name, found in (("PostgreSQL", PG_CTL), ("SeaweedFS", WEED)) if not found]

PASSWORD = "the-databases-password"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "the-buckets-secret"}


class PostgreSql:
    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        folder.mkdir()
        if self._user:
            shutil.chown(folder, self._user)
        self._control("initdb", "-o", "--username=covey --auth=trust --encoding=UTF8 --no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c max_connections=200"
        self._control("start", "-l", str(self._folder / "log"), "-o", options)

    def stop(self):
        """Stop as in a crash, so that the next start has to recover."""
        self._control("stop", "--mode=immediate")

    def new_database(self):
        name = f"covey_{uuid.uuid4().hex}"
        server = f"postgresql://covey:{PASSWORD}@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _control(self, *arguments):
        command = [PG_CTL, "--silent", "-D", self._folder, *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True)


@contextlib.contextmanager
def pgbouncer(database_url):
    """Yield the URL of the same database through a pooler in transaction mode."""
    direct, port = urlsplit(database_url), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text(f'"covey" "{PASSWORD}"')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={direct.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = plain\nauth_file = {folder / 'users'}\n"
            # Few connections, taken in turn, so that a client seldom gets the same one twice.
            "pool_mode = transaction\ndefault_pool_size = 6\nserver_round_robin = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([PGBOUNCER, "--quiet", folder / "ini"], user=user) as pooler:
            try:
                eventually(lambda: psutil.Process(pooler.pid).net_connections("tcp"))
                yield database_url.replace(f":{direct.port}/", f":{port}/")
            finally:
                pooler.kill()


@contextlib.contextmanager
def nginx(location, directives):
    """Yield the port of an nginx that has this one location."""
    if NGINX is None:
        pytest.skip("nginx not found; .ci/run installs it")
    port = free_port()
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        Path(name, "nginx.conf").write_text(
            "daemon off; pid nginx.pid; events {} http { access_log off; "
            + "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; location {location} {{ {directives} }} }} }}"
        )
        with subprocess.Popen([NGINX, "-p", name, "-c", "nginx.conf", "-e", "log"]) as server:
            try:
                eventually(lambda: psutil.Process(server.pid).net_connections("tcp"))
                yield port
            finally:
                server.terminate()


class S3:
    def __init__(self, folder):
        folder.mkdir()
        self._folder = folder
        services = ("master", "volume", "filer", "s3")
        self._ports = {f"{s}.port{kind}": free_port() for s in services for kind in ("", ".grpc")}
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"

    def start(self):
        options = self._ports | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "master.raftHashicorp": "true",
            "volume.max": 100,
            "s3.port.iceberg": 0,
        }
        with (self._folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())],
                env=os.environ | S3_KEYS,
                cwd=self._folder,
                stdout=log,
                stderr=log,
            )
        eventually(self._stores, 120)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_folder(self):
        return f"s3://covey/{uuid.uuid4().hex}"

    def mark(self, folder):
        """Write the empty object by which S3's console shows a folder. obstore cannot name one."""
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", ":".join(S3_KEYS.values())]
        empty = ["-X", "PUT", "-d", "", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        url = folder.replace("s3:/", self.endpoint)
        subprocess.run(["curl", "-fsS", "--noproxy", "*", *signed, *empty, url], check=True)

    def _stores(self):
        """Make the bucket by writing to it through the filer, which needs no signature."""
        assert self.process.poll() is None, (self._folder / "log").read_text()[-3000:]
        filer = f"http://127.0.0.1:{self._ports['filer.port']}"
        with contextlib.suppress(httpx.TransportError), httpx.Client(trust_env=False) as http:
            http.get(self.endpoint)
            return http.put(f"{filer}/buckets/covey/up", content=b"up").is_success


class Servers:
    def __init__(self, database, s3):
        self.database, self.s3 = database, s3

    def new_settings(self):
        """Return what makes services share an empty database and an empty place in S3."""
        return {"database_url": self.database.new_database(), "storage_url": self.s3.new_folder()}


@contextlib.contextmanager
def running():
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)
        servers = Servers(PostgreSql(folder / "postgresql"), S3(folder / "s3"))
        # With keys and an endpoint given, an S3 client asks no other address.
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for variable in [variable for variable in os.environ if variable.startswith("AWS_")]:
            patch.delenv(variable)
        for variable, value in (S3_KEYS | {"AWS_ENDPOINT_URL": servers.s3.endpoint}).items():
            patch.setenv(variable, value)
        for server in (servers.database, servers.s3):
            stack.callback(server.stop)
            server.start()
        yield servers
