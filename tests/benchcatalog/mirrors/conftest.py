import pytest

from benchcatalog.mirrors.models import Change, PendingChange


@pytest.fixture(autouse=True)
def _empty_feed(db):
    """Emptying the database after an earlier test is itself noted as changes."""
    PendingChange.objects.all().delete()
    Change.objects.all().delete()
