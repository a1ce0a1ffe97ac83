import csv
import io

import pytest
from django.core.management import call_command

from benchcatalog.web.permissions import PublicRateThrottle
from drives.models import Drive
from tests.catalog import GB, make_drive, make_run
from tests.logs import LOG_NAME, bandwidth_log, cliff_log

pytestmark = pytest.mark.django_db
DRIVE = {"manufacturer": "Testco", "model": "One", "capacity_bytes": 240 * GB, "kind": "ssd"}


def slugs(reply, key="slug"):
    return [row[key].split("-")[1] for row in reply.json()["results"]]


def fields(reply):
    assert reply.status_code == 400
    return [error["field"] for error in reply.json()["errors"]]


@pytest.fixture
def catalog():
    make_run(make_drive("Slow", price="10", flash_type="qlc"))
    make_run(make_drive("Fast", price="80"), {LOG_NAME: cliff_log(slow_seconds=50, slow=200)})
    make_run(make_drive("Unpriced"), {LOG_NAME: cliff_log(slow_seconds=100, slow=100)})
    make_run(make_drive("Short", price="1", capacity_bytes=500 * GB))
    disk = make_drive("Disk", price="30", kind="hdd", role="hdd_baseline", rpm=7200)
    make_run(disk, {LOG_NAME: bandwidth_log([125] * 160)})


def test_a_new_drive_gets_a_slug_and_unknowns(api):
    drive = api.post("/api/v1/drives/", DRIVE | {"flash_type": "TLC"}).json()
    assert (drive["slug"], drive["flash_type"]) == ("testco-one-240gb", "tlc")
    assert (drive["dram"], drive["rpm"], drive["standing"]["price"]) == ("unknown", None, None)


def test_errors_name_their_fields(api):
    assert fields(api.post("/api/v1/drives/", DRIVE | {"capacity_bytes": 0, "kind": "x"})) == [
        "capacity_bytes",
        "kind",
    ]
    prices = f"/api/v1/drives/{make_drive().slug}/prices/"
    assert fields(api.post(prices, {"amount": -1, "currency": "XQZ", "date": "2999-01-01"})) == [
        "amount",
        "currency",
        "date",
    ]
    assert fields(api.get("/api/v1/rankings/?ordering=colour")) == ["ordering"]
    assert api.get("/api/v1/nothing/").json()["errors"][0]["code"] == "not_found"


def test_a_second_baseline_replaces_the_first_and_the_same_product_is_refused(api):
    baseline = DRIVE | {"kind": "hdd", "role": "hdd_baseline"}
    assert api.post("/api/v1/drives/", baseline).status_code == 201
    assert api.post("/api/v1/drives/", baseline | {"model": "Two"}).status_code == 201
    assert Drive.objects.get(role="hdd_baseline").model == "Two"
    assert fields(api.post("/api/v1/drives/", DRIVE | {"model": "ONE"})) == ["model"]


def test_a_drive_with_runs_cannot_be_deleted(api):
    assert api.delete(f"/api/v1/drives/{make_run(make_drive()).drive.slug}/").status_code == 409
    assert api.delete(f"/api/v1/drives/{make_drive('Two', price='5').slug}/").status_code == 204


@pytest.mark.parametrize(
    ("ordering", "expected"),
    [
        ("", ["fast", "disk", "unpriced", "slow"]),
        ("sustained_bytes_per_second", ["slow", "unpriced", "disk", "fast"]),
        ("price_per_sustained_mb_s", ["slow", "disk", "fast", "unpriced"]),
        ("-price_per_sustained_mb_s", ["fast", "disk", "slow", "unpriced"]),
    ],
)
def test_rankings_hold_only_ranked_drives_with_unknowns_last(client, catalog, ordering, expected):
    assert slugs(client.get(f"/api/v1/rankings/?ordering={ordering}"), "drive") == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("search=testco+SLOW", ["slow"]),
        ("flash_type=QLC", ["slow"]),
        ("rpm=7200&kind=hdd", ["disk"]),
        ("min_capacity_gb=100", ["short"]),
        ("min_price=20&max_price=50", ["disk"]),
        ("ordering=price_per_sustained_mb_s", ["slow", "disk", "fast", "unpriced", "short"]),
    ],
)
def test_page_and_api_find_the_same_drives(client, catalog, query, expected):
    assert slugs(client.get(f"/api/v1/drives/?{query}")) == expected
    assert [d.model.lower() for d in client.get(f"/drives/?{query}").context["page"]] == expected


def test_pages_of_a_list_follow_on_from_each_other(client, catalog):
    pages = [client.get(f"/api/v1/drives/?page_size=2&page={number}") for number in (1, 2, 3)]
    assert [slug for page in pages for slug in slugs(page)] == slugs(client.get("/api/v1/drives/"))


def test_a_comparison_adds_the_baseline_with_copy_time_and_break_even(client, catalog):
    address = f"/api/v1/compare/?drive=testco-slow-20gb&copy_bytes={15 * GB}"
    slow, disk = client.get(address).json()["results"]
    assert (slow["is_reference"], disk["is_reference"]) == (False, True)
    assert slow["copy_time"] == {"seconds": pytest.approx(120, rel=1e-4), "estimated": False}
    assert slow["break_even_bytes"] == pytest.approx(15 * GB, rel=1e-4)
    assert len(client.get(f"{address}&references=false").json()["results"]) == 1


def test_a_simulated_baseline_never_serves_a_real_drive(client):
    real, demo = make_drive(), make_drive("Demo", simulated=True)
    make_drive("Disk", kind="hdd", role="hdd_baseline", simulated=True)
    assert len(client.get(f"/api/v1/compare/?drive={demo.slug}").json()["results"]) == 2
    both = client.get(f"/api/v1/compare/?drive={demo.slug}&drive={real.slug}")
    assert slugs(both) == ["demo", "one"]


def test_a_curve_comes_at_the_resolution_asked_for(client):
    address = f"/api/v1/measurements/{make_run(make_drive()).measurements.get().pk}/curve/"
    points = client.get(f"{address}?points=12").json()["results"]
    assert len(points) <= 12
    assert (points[-1]["seconds"], points[0]["latency_seconds"]) == (220, None)
    assert len(client.get(f"{address}?until_seconds=30").json()["results"]) == 30


def test_csv_has_dotted_columns_and_no_live_formula(client):
    make_drive(manufacturer="=cmd()", price="9.50")
    make_drive("Two")
    text = client.get("/api/v1/drives/?format=csv").content.decode("utf-8-sig")
    rows = [
        (r["manufacturer"], r["standing.price.amount"]) for r in csv.DictReader(io.StringIO(text))
    ]
    assert rows == [("'=cmd()", "9.50"), ("Testco", "")]


def test_etags_and_cors_serve_reads_only(client):
    first = client.get("/api/v1/drives/", headers={"Origin": "https://reader.example"})
    assert first["Access-Control-Allow-Origin"] == "*"
    assert (
        client.get("/api/v1/drives/", headers={"If-None-Match": first["ETag"]}).status_code == 304
    )
    make_drive()
    assert (
        client.get("/api/v1/drives/", headers={"If-None-Match": first["ETag"]}).status_code == 200
    )
    asking = {"Origin": "https://reader.example", "Access-Control-Request-Method": "POST"}
    assert (
        "POST"
        not in client.options("/api/v1/drives/", headers=asking)["Access-Control-Allow-Methods"]
    )


def test_the_public_is_rate_limited_whatever_it_claims_to_forward(client, api, monkeypatch):
    monkeypatch.setattr(PublicRateThrottle, "THROTTLE_RATES", {"public": "2/min"})
    replies = [
        client.get("/api/v1/", headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in range(3)
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert api.get("/api/v1/").status_code == 200


def test_the_schema_is_valid_without_warnings():
    schema = io.StringIO()
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=schema)
    assert "/api/v1/rankings/" in schema.getvalue()
