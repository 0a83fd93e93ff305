"""Django on a database of its own, for benchmarks. Set DATABASE_URL to an empty PostgreSQL one."""

import atexit
import os
import shutil
import tempfile

import django
from django.conf import settings


def start() -> None:
    home = tempfile.mkdtemp(prefix="goldsmith-benchmark-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    os.environ.update(GOLDSMITH_HOME=home, DJANGO_SETTINGS_MODULE="goldsmith.settings")
    django.setup()
    settings.ALLOWED_HOSTS.append("testserver")
    from goldsmith_core.database import prepare_database

    prepare_database()
