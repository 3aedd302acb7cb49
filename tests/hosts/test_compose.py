"""The settings in the compose file for many hosts, on a database that asks for its password."""

import re
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import yaml
from psycopg import sql

from tests.support import servers
from tests.support.harness import ROOT, SIX, TWO_TRIOS, Service

PASSWORD = "a/b@c:d%2F?#"


@pytest.fixture
def database():
    """The URL of a database that takes only `PASSWORD`."""
    if servers.PG_CTL is None:
        pytest.skip("PostgreSQL not found; .ci/run installs it")
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        server = servers.PostgreSql(Path(name) / "data")
        server.start()
        try:
            with psycopg.connect(url := server.new_database(), autocommit=True) as connection:
                connection.execute(sql.SQL("ALTER USER covey PASSWORD {}").format(PASSWORD))
                (Path(name) / "data/pg_hba.conf").write_text("host all all all scram-sha-256")
                connection.execute("SELECT pg_reload_conf()")
            yield urlsplit(url)
        finally:
            server.stop()


def test_the_password_may_hold_any_sign(database, tmp_path, monkeypatch):
    written = yaml.safe_load((ROOT / "docker-compose.hosts.yml").read_text())
    variables = {
        name: re.sub(r"\$\{POSTGRES_PASSWORD.*?}", PASSWORD, value)
        for name, value in written["services"]["api"]["environment"].items()
    }
    url = variables["COVEY_DATABASE_URL"].replace(
        "@postgres/covey", f"@127.0.0.1:{database.port}{database.path}"
    )
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(url)
    monkeypatch.setenv("PGPASSWORD", variables["PGPASSWORD"])
    with Service(tmp_path / "data", database_url=url) as service:
        job_id = service.submit("/cluster", data=SIX, n_clusters=2)
        assert service.http.get(f"/jobs/{job_id}/result?wait=60").json()["labels"] == TWO_TRIOS
