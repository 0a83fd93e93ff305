"""docker-compose.yml, checked by Compose itself and then run as plain processes."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.endpoint import Endpoint
from tests.operating import set_up, until

ROOT = Path(__file__).parents[2]
SECRETS = f"GOLDSMITH_SECRET_KEY={'0123456789' * 5}\nPOSTGRES_PASSWORD=p@ss/word\n"

pytestmark = pytest.mark.slow


def find_compose():
    """Docker can be installed without Compose, and Compose without Docker."""
    for command in (["docker-compose"], ["docker", "compose"]):
        version = [*command, "version"]
        if shutil.which(command[0]) and not subprocess.run(version, capture_output=True).returncode:
            return command
    pytest.skip("needs Docker Compose, but no engine: put docker-compose on PATH")


def config(folder, secrets):
    compose = find_compose()
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text((ROOT / ".env.example").read_text() + secrets)
    env = {"PATH": os.environ["PATH"]}
    return subprocess.run([*compose, "config"], cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    done = config(tmp_path, SECRETS)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_there_is_no_default_secret(tmp_path):
    done = config(tmp_path, "")
    assert (done.returncode != 0, "in .env" in done.stderr) == (True, True)


def test_only_the_web_port_is_published_and_all_that_stays_up_has_a_health_check(services):
    assert [name for name in services if "ports" in services[name]] == ["web"]
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrate"]


@pytest.mark.postgres
def test_its_commands_come_up_healthy_and_finish_a_run(services, installation, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    servers = {name: installation.env[name] for name in ("DATABASE_URL", "REDIS_URL")}

    def as_process(name, words):
        local = [w.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for w in words]
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        own = servers | path | {"GOLDSMITH_HOME": str(tmp_path / name)}
        return {"args": local, "env": services[name]["environment"] | own}

    def is_healthy(name):
        kind, *words = services[name]["healthcheck"]["test"]
        words = ["sh", "-c", words[0].replace("$$", "$")] if kind == "CMD-SHELL" else words
        return subprocess.run(**as_process(name, words), capture_output=True).returncode == 0

    subprocess.run(**as_process("migrate", services["migrate"]["command"]), check=True)
    names = ["web", "worker", "beat"]
    assert not any(map(is_healthy, names))
    with ExitStack() as stack, Endpoint() as endpoint:
        for name in names:
            process = stack.enter_context(
                subprocess.Popen(**as_process(name, services[name]["command"]))
            )
            stack.callback(process.terminate)
        until(lambda: all(map(is_healthy, names)))
        set_up(installation, tmp_path, endpoint, 5)
        installation.run("judge", "run", "p", "--judge", "j")
        until(lambda: len(endpoint.prompts) == 5)


def test_backup_and_restore_work_through_pipes_as_documented(installation, tmp_path):
    page = (ROOT / "docs" / "production.md").read_text()
    back_up, restore = re.findall(r"docker compose run --rm -T web (.*)", page)
    env = installation.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    installation.run("project", "create", "kept")
    subprocess.run(back_up, shell=True, cwd=tmp_path, env=env, check=True)
    (tmp_path / "b").unlink()  # it goes with its container
    installation.run("project", "create", "later")
    subprocess.run(restore, shell=True, cwd=tmp_path, env=env, check=True)
    assert [project["slug"] for project in installation.run("project", "list")] == ["kept"]
