"""The real settings, on a data folder that is thrown away."""

import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="benchcatalog-tests-")
os.environ["BENCHCATALOG_DATA_DIR"] = _data_dir.name
os.environ.pop("REDIS_URL", None)

from benchcatalog.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# A test's transaction never commits, so the page cache would not hear of its changes.
PAGE_CACHE_SECONDS = 0
# Otherwise each test's client would begin by listing every static file.
WHITENOISE_AUTOREFRESH = True
# With a random key, digests and the groups of addresses would differ from one test run to the next.
SECRET_KEY = "only for tests"
