"""Goldsmith works through a real PgBouncer in transaction mode."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.operating import until
from tests.reviewing import label_at_once

pytestmark = [pytest.mark.slow, pytest.mark.postgres]

# Two server connections, handed out in turn and wiped after each transaction, so that anything
# kept on a connection from one transaction to the next is lost at once.
SETTINGS = """
[databases]
* = host={server.hostname} port={server.port} user={server.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_reset_query_always = 1
logfile = {folder}/log
"""
RUBRIC = """
id: helpful
name: Helpful
construct: Does it help?
fields: [input, actual_output]
acceptable_from: 5
bands:
  - {name: bad, scores: [0, 4], description: It does not.}
  - {name: good, scores: [5, 10], description: It does.}
"""


@pytest.fixture
def pooled(installation):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("needs pgbouncer")
    server = urlsplit(installation.env["DATABASE_URL"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "ini").write_text(SETTINGS.format(server=server, port=port, folder=folder))
        user = "nobody" if os.geteuid() == 0 else None  # PgBouncer will not run as root
        with subprocess.Popen([program, "-q", folder / "ini"], user=user) as pooler:
            try:
                log = folder / "log"
                until(lambda: log.exists() and "process up" in log.read_text(), 30)
                installation.env |= {
                    "DATABASE_URL": f"postgres://{server.username}@127.0.0.1:{port}{server.path}",
                    "GOLDSMITH_DATABASE_POOLER": "1",
                }
                yield installation
            finally:
                pooler.terminate()


def test_import_labelling_export_and_backup_work_through_the_pooler(pooled, tmp_path):
    rows = "".join(f"c{n},Question {n},Answer {n}\n" for n in range(2500))
    (tmp_path / "cases.csv").write_text("id,input,actual_output\n" + rows)
    (tmp_path / "rubric.yaml").write_text(RUBRIC)
    pooled.run("project", "create", "support")
    pooled.run("rubric", "add", "support", tmp_path / "rubric.yaml")
    assert pooled.run("import", "cases", "support", tmp_path / "cases.csv")["added"] == 2500
    tokens = []
    for email in ("a@example.com", "b@example.com"):
        pooled.run("member", "add", "support", email, "--role", "reviewer")
        tokens.append(pooled.run("token", email)["token"])
    pooled.run("round", "open", "support", "--rubric", "helpful", "--sample", 20)
    with pooled.serving() as server:
        assert label_at_once(server["url"], "support", tokens) == {201: 40, 200: 2}
    assert pooled.run("export", "cases", "support", "--out", tmp_path / "c.jsonl")["rows"] == 2500
    pooled.run("backup", tmp_path / "backup")
    assert pooled.run("verify")["ok"]
