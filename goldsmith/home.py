"""The folder that holds the embedded database, the queue and the generated secret."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def find_home() -> Path:
    named = os.environ.get("GOLDSMITH_HOME")
    home = Path(named).expanduser().resolve() if named else user_data_path("goldsmith", False)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def private_file(path: Path) -> Path:
    """Create the file readable by its owner alone, even in a folder that others can enter."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def secret_in(home: Path) -> str:
    with FileLock(home / "secret.lock"):
        file = private_file(home / "secret")
        if not file.stat().st_size:
            file.write_text(secrets.token_urlsafe(50), encoding="ascii")
        return file.read_text(encoding="ascii")
