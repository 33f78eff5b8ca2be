"""The product's settings on a throwaway data folder.

SANDWATCH_TEST_POSTGRES_URL moves the whole suite, real processes included, to PostgreSQL.
"""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("SANDWATCH_")]:
    if not name.startswith("SANDWATCH_TEST_"):
        del os.environ[name]
os.environ["SANDWATCH_DATA_DIR"] = tempfile.mkdtemp(prefix="sandwatch-test-")
atexit.register(shutil.rmtree, os.environ["SANDWATCH_DATA_DIR"], ignore_errors=True)
if postgres_url := os.environ.get("SANDWATCH_TEST_POSTGRES_URL"):
    os.environ["SANDWATCH_DATABASE_URL"] = postgres_url

from console.settings import *  # noqa: E402, F403
from console.settings import DATA_DIR, DATABASES  # noqa: E402

# On SQLite a file, so that threads lock as they do in production.
DATABASES["default"]["TEST"] = {
    "NAME": f"sandwatch_test_{os.getpid()}" if postgres_url else DATA_DIR / "test.sqlite3"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
