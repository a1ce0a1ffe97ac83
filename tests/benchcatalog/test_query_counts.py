"""No page or paged API list may ask the database once for each row."""

import pytest
from django.test import Client

from benchcatalog.accounts.maintainers import ensure_maintainer
from benchcatalog.api.urls import router
from benchcatalog.demo.drives import DEMO_DRIVES
from benchcatalog.mirrors.feed import catch_up
from benchmarks.addresses import maintainer_addresses, public_addresses
from benchmarks.catalog import grow, seed
from benchmarks.pages import query_count
from drives.models import ExchangeRate
from tests.catalog import make_device


@pytest.mark.slow
def test_every_page_and_list_makes_as_many_queries_in_a_larger_catalog(db):
    baseline = next(demo for demo in DEMO_DRIVES if demo.details.get("role") == "hdd_baseline")
    drives = seed([*DEMO_DRIVES[:2], baseline])
    maintainer = Client()
    maintainer.force_login(ensure_maintainer("ada"), "django.contrib.auth.backends.ModelBackend")
    clients = dict.fromkeys(public_addresses(drives), Client())
    clients |= dict.fromkeys(maintainer_addresses(drives), maintainer)
    lists = {f"/api/v1/{name}/" for name, views, _ in router.registry if hasattr(views, "list")}
    assert lists <= set(clients)

    def query_counts():
        catch_up()  # Or `changes/` first numbers what has just changed.
        return {address: query_count(client, address) for address, client in clients.items()}

    # The first visit fills Django's own caches, such as that of content types.
    query_counts()
    with_few_rows = query_counts()
    grow(drives, 30)
    for number, currency in enumerate(["GBP", "CHF", "JPY"]):
        make_device(host=f"bench-{number}")
        ExchangeRate.objects.create(currency=currency, rate=1)

    assert query_counts() == with_few_rows
