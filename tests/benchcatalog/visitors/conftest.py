from contextlib import nullcontext
from dataclasses import replace

import pytest
from django.test import Client

from benchcatalog.accounts.maintainers import ensure_maintainer
from tests.benchcatalog.visitors.steps import analysing_in_this_process


@pytest.fixture(autouse=True)
def _site_takes_checks(db, settings, _fresh_storage_and_caches, tmp_path):
    settings.VISITOR_UPLOADS = True
    store = settings.STORAGES["checks"] | {"OPTIONS": {"location": tmp_path / "checks"}}
    settings.STORAGES = settings.STORAGES | {"checks": store}


@pytest.fixture(autouse=True)
def _quick_analysis(request):
    with nullcontext() if "own_process" in request.fixturenames else analysing_in_this_process():
        yield


@pytest.fixture
def own_process():
    """The analysis runs as it does on a site."""


@pytest.fixture
def check_files(tmp_path):
    return lambda: list((tmp_path / "checks").glob("*"))


@pytest.fixture
def limit(settings):
    def change(**limits):
        settings.CHECK_LIMITS = replace(settings.CHECK_LIMITS, **limits)

    return change


@pytest.fixture
def maintainer():
    client = Client()
    client.force_login(ensure_maintainer("ada"), "django.contrib.auth.backends.ModelBackend")
    return client
