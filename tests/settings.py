"""The product's settings, on a home and a database that exist for this process alone.

Child processes inherit the environment, so a worker or a command sees the test database.
"""

import atexit
import os
import secrets
import shutil
import tempfile

from tests import services

for _name in list(os.environ):
    if _name.startswith("GOLDSMITH_") and _name != "GOLDSMITH_REFERENCE_DATA":
        del os.environ[_name]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each child process compiles DeepEval afresh
os.environ["GOLDSMITH_HOME"] = tempfile.mkdtemp(prefix="goldsmith-test-")
atexit.register(shutil.rmtree, os.environ["GOLDSMITH_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = services.database_url(f"goldsmith_test_{secrets.token_hex(4)}")
os.environ["REDIS_URL"] = services.redis_url(0)
os.environ["OMP_NUM_THREADS"] = "1"  # each core has a process of tests already
# Playwright's event loop would make Django refuse queries from the test's own thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from goldsmith.settings import *  # noqa: E402, F403
from goldsmith.settings import DATABASES, MIDDLEWARE  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
DATABASES["default"]["CONN_MAX_AGE"] = 0
if not services.POSTGRES:
    # No test cuts the power, so none needs to wait for the disk.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
WHITENOISE_AUTOREFRESH = True  # or each test client lists all the static files as it starts
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIDDLEWARE = ["tests.page_text.joined", "tests.response_types.checked", *MIDDLEWARE]
