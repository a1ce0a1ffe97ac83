import pytest

from drives.models import Drive
from runs.models import Measurement, Run
from runs.rankings.standings import refresh_standings
from tests.catalog import make_drive, make_run

pytestmark = pytest.mark.django_db
COUNT = 1100


def copies(record, **columns):
    model = type(record)
    values = {field.attname: getattr(record, field.attname) for field in model._meta.fields[1:]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [each.pk for each in model.objects.bulk_create(model(**values | row) for row in rows)]


@pytest.mark.slow
def test_lists_of_over_a_thousand_runs_come_as_csv(client):
    run = make_run(make_drive(), host="bench")
    names = [f"copy-{number}" for number in range(COUNT)]
    drive_ids = copies(run.drive, model=names, slug=names)
    run_ids = copies(Run.objects.get(), drive_id=drive_ids)
    copies(Measurement.objects.get(), run_id=run_ids, series_blob=[None] * COUNT)
    refresh_standings(Drive.objects.values_list("pk", flat=True))
    for route in ("rankings", "measurements"):
        reply = client.get(f"/api/v1/{route}/?format=csv")
        assert (reply.status_code, reply.content.count(b"copy-") >= COUNT) == (200, True)


@pytest.mark.parametrize("number", ["9999999999999999999", "-9999999999999999999", "9" * 40])
def test_a_number_too_large_for_the_database_finds_nothing(client, number):
    make_run(make_drive())
    for name in ("run", "block_bytes", "queue_depth", "jobs"):
        reply = client.get(f"/api/v1/measurements/?{name}={number}")
        assert reply.status_code == 400 or reply.json()["results"] == []
    for route in ("runs", "measurements", "prices", "files"):
        assert client.get(f"/api/v1/{route}/{number}/").status_code == 404
    for name in ("rpm", "min_capacity_gb", "max_capacity_gb", "min_price", "page"):
        assert client.get(f"/api/v1/drives/?{name}={number}").status_code < 500


@pytest.mark.parametrize("query", ["", "&manufacturer=Testco"])
@pytest.mark.parametrize("page_size", [1, 2, 5])
def test_measurements_of_withdrawn_runs_are_neither_counted_nor_paged(client, query, page_size):
    runs = [make_run(make_drive(f"M{number}")) for number in range(5)]
    for run in runs[1:]:
        copies(run.measurements.get(), position=[1, 2])
    Run.objects.filter(pk__in=[runs[0].pk, runs[2].pk]).update(published=False)
    expected = [each.pk for each in Measurement.objects.filter(run__published=True)]
    listed, address = [], f"/api/v1/measurements/?page_size={page_size}{query}"
    while address:
        page = client.get(address).json()
        assert page["count"] == len(expected) == 9
        listed, address = listed + [each["id"] for each in page["results"]], page["next"]
    assert listed == expected
