"""The connection to Redis is checked, and never hangs a page."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.operating import until

pytestmark = pytest.mark.slow

SEND = "from goldsmith.celery import app; app.send_task('judge.sweep', retry=False)"


def send(url, home, **env):
    env = os.environ | {"REDIS_URL": url, "GOLDSMITH_HOME": str(home), **env}
    env["DJANGO_SETTINGS_MODULE"] = "goldsmith.settings"
    return subprocess.run(
        [sys.executable, "-c", SEND], env=env, capture_output=True, text=True, timeout=120
    )


def test_a_redis_that_never_answers_is_given_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        done = send(f"redis://127.0.0.1:{frozen.getsockname()[1]}", tmp_path)
    assert "Timeout" in done.stderr


def test_a_certificate_that_nobody_vouches_for_is_refused(tmp_path):
    if not (shutil.which("redis-server") and shutil.which("openssl")):
        pytest.skip("needs redis-server and openssl on PATH")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    name = ["-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*make.split(), *name], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --logfile log"
    tls = "--tls-cert-file cert --tls-key-file key --tls-auth-clients no"
    with subprocess.Popen(f"{serve} {tls}".split(), cwd=tmp_path) as redis:
        try:
            log = tmp_path / "log"
            until(lambda: log.exists() and "Ready to accept" in log.read_text(), 30)
            url, trusted = f"rediss://localhost:{port}", {"SSL_CERT_FILE": str(tmp_path / "cert")}
            assert "CERTIFICATE_VERIFY_FAILED" in send(url, tmp_path).stderr
            assert "mismatch" in send(f"rediss://127.0.0.1:{port}", tmp_path, **trusted).stderr
            assert send(url, tmp_path, **trusted).returncode == 0
        finally:
            redis.terminate()
