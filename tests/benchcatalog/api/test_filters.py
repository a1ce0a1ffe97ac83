import pytest

from drives.models import Drive
from tests.catalog import make_drive, make_run
from tests.invented_reports import sweep

API = "/api/v1/"
OLD, SWEPT = "acme-old-20gb", "testco-swept-20gb"


@pytest.fixture
def catalog(db):
    old, swept = make_drive("Old", manufacturer="Acme", interface="sata"), make_drive("Swept", "9")
    old.prices.create(amount=5, date="2020-05-06")
    make_run(old, measured_at="2020-05-06T23:59Z")
    make_run(swept, sweep(depths=[1]))


def test_each_filter_narrows_its_lists(client, catalog):
    everywhere = ("drives", "runs", "measurements")
    cases = {
        "manufacturer=acme": ((*everywhere, "prices", "rankings"), [OLD]),
        "test=random-write": (everywhere, [SWEPT]),
        "has_curve=true": (everywhere, [OLD]),
        "has_curve=0": (everywhere, [SWEPT]),
        "measured_after=2020-05-06&measured_before=2020-05-06": ((*everywhere, "rankings"), [OLD]),
        "measured_before=2020-05-05": (everywhere, []),
        "measured_after=2020-05-07": (("runs", "measurements"), [SWEPT]),
        "date_before=2020-05-06": (("prices",), [OLD]),
        "date_after=2020-05-07": (("prices",), [SWEPT]),
    }
    for query, (routes, slugs) in cases.items():
        for route in routes:
            reply = client.get(f"{API}{route}/?{query}").json()
            found = [row.get("drive") or row["slug"] for row in reply["results"]]
            assert (found, reply["ignored_parameters"]) == (slugs, []), (route, query)


def test_the_drive_filter_takes_an_old_slug(client, catalog):
    drive = Drive.objects.get(slug=OLD)
    drive.slug = "renamed"
    drive.save()
    for route in ("runs", "measurements", "prices"):
        for slug, found in ((OLD, ["renamed"]), ("renamed", ["renamed"]), ("unknown", [])):
            rows = client.get(f"{API}{route}/?drive={slug}").json()["results"]
            assert [row["drive"] for row in rows] == found


def test_every_list_names_what_it_ignored(client, catalog):
    measurement = client.get(f"{API}measurements/").json()["results"][0]["id"]
    routes = [
        *("drives/?page=1", "rankings/?", "runs/?page_size=5", "measurements/?", "prices/?"),
        *("hosts/?", "articles/?", "exchange-rates/?", f"drives/{OLD}/prices/?", "changes/?since="),
        *(f"compare/?drive={OLD}", f"measurements/{measurement}/curve/?points=10"),
    ]
    for route in routes:
        assert client.get(f"{API}{route}&maker=Acme").json()["ignored_parameters"] == ["maker"]
    assert client.get(f"{API}drives/?format=csv&a%0Ab=1")["Ignored-Parameters"] == "a%0Ab"


@pytest.mark.parametrize("query", ["has_curve=maybe", "simulated=x", "measured_after=03/04/2020"])
def test_a_value_that_cannot_be_read_is_refused(client, db, query):
    assert client.get(f"{API}drives/?{query}").json()["errors"][0]["field"] == query.split("=")[0]


def test_a_ranking_says_what_the_drive_is_and_when_it_was_measured(client, catalog):
    [row] = client.get(f"{API}rankings/").json()["results"]
    assert (row["kind"], row["interface"], row["measured_at"]) == (
        "ssd",
        "sata",
        "2020-05-06T23:59:00Z",
    )
