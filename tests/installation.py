"""Goldsmith as an operator runs it: real commands and a real server, in a home of their own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager


class Installation:
    def __init__(self, home, servers):
        self.home = home
        self.env = os.environ | servers | {"GOLDSMITH_HOME": str(home)}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)

    def command(self, *arguments):
        return [sys.executable, "-m", "goldsmith", *map(str, arguments)]

    def attempt(self, *arguments):
        return subprocess.run(
            self.command(*arguments), env=self.env, capture_output=True, text=True, timeout=900
        )

    def run(self, *arguments):
        """Run a command that must succeed, and return its --json answer."""
        done = self.attempt(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @contextmanager
    def serving(self, *options):
        """Yields what `serve --json` prints: {"url", "links"}."""
        command = self.command("serve", "--port", "0", *options, "--json")
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield json.loads(server.stdout.readline())
            finally:
                server.send_signal(signal.SIGINT)
                server.wait(60)
