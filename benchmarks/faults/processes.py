"""The processes of a production installation, each of which can be killed and started again."""

import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import redis

from tests.operating import until


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


class Process:
    def __init__(self, command: list[str], log: Path, **how: Any) -> None:
        self.command, self.log, self.how = command, log, how
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.running = subprocess.Popen(self.command, stdout=log, stderr=log, **self.how)

    def stop(self, how: int = signal.SIGKILL) -> None:
        self.running.send_signal(how)
        self.running.wait()


@contextmanager
def postgres(folder: Path) -> Iterator[tuple[Process, str]]:
    """Stop it with SIGQUIT, which is a crash: it has to recover from its log."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    (data := folder / "postgres").mkdir()
    owner: dict[str, Any] = {"cwd": data}
    if os.geteuid() == 0:  # PostgreSQL will not run as root
        folder.chmod(0o755)
        shutil.chown(data, "postgres")
        owner["user"] = "postgres"
    create = [initdb, "-A", "trust", "-U", "postgres", "-E", "UTF8", "-D", data]
    subprocess.run(create, check=True, capture_output=True, **owner)
    port, programs = str(free_port()), Path(initdb).parent
    command = [str(programs / "postgres"), "-D", str(data), "-p", port, "-k", str(data)]
    server = Process([*command, "-h", "127.0.0.1", "-N", "300"], folder / "postgres.log", **owner)
    try:
        ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", port]
        until(lambda: subprocess.run(ready).returncode == 0)
        yield server, f"postgres://postgres@127.0.0.1:{port}/postgres"
    finally:
        server.stop(signal.SIGQUIT)


@contextmanager
def broker(folder: Path) -> Iterator[tuple[Process, str]]:
    port = str(free_port())
    command = ["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""]
    server = Process(command, folder / "redis.log", cwd=folder)
    try:
        yield server, f"redis://127.0.0.1:{port}/0"
    finally:
        server.stop()


def flush(url: str) -> None:
    redis.Redis.from_url(url).flushall()
