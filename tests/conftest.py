import gc
import os
import tempfile
from pathlib import Path

import pytest
from django.core.cache import caches
from hypothesis import settings as hypothesis_settings

from tests.rig.release import NO_HISTORY

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis_settings.load_profile("seeded")

DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}
# These slow files take minutes, so they start first. Left to the end, each would run alone.
LONGEST_FILES = {
    f"test_{name}.py" for name in ("browser", "faults", "hosts", "moving", "serve", "upgrade")
}


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Looking for garbage among all that is loaded would take a seventh of the tests' time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or DATABASE_FIXTURES & set(item.fixturenames):
            item.add_marker("database")
    yield
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    # CI can install any program, but cannot add history to the checkout that it is given.
    if report.skipped and os.environ.get("CI") == "true" and NO_HISTORY not in report.longrepr[-1]:
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def _fresh_storage_and_caches(settings, tmp_path_factory):
    # Not `mktemp`, which lists every earlier test's folder to find the next number.
    raw = {"location": Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()), "raw")}
    settings.STORAGES = settings.STORAGES | {
        "default": settings.STORAGES["default"] | {"OPTIONS": raw}
    }
    settings.DATA_DIR = raw["location"].parent
    for cache in caches.all():
        cache.clear()


@pytest.fixture
def stored_files(settings):
    """Lists what is in raw storage."""
    folder = settings.STORAGES["default"]["OPTIONS"]["location"]
    return lambda: [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture
def api(db):
    """A client with a maintainer's token."""
    from rest_framework.test import APIClient

    from benchcatalog.accounts.maintainers import ensure_maintainer, issue_token

    return APIClient(headers={"Authorization": f"Token {issue_token(ensure_maintainer('ada'))}"})


@pytest.fixture
def maintainer(db):
    """A browser that is logged in as a maintainer who is no owner."""
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client()
    user = User.objects.create_user("bo", is_staff=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def admin_client(admin_user):
    """A browser that is logged in as an owner. pytest-django's would pick the wrong backend."""
    from django.test import Client

    client = Client()
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    return client
