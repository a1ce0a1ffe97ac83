import pytest
from django.core.management import call_command

from benchcatalog.demo.catalog import load_demo
from benchcatalog.demo.drives import DEMO_DRIVES
from drives.models import Drive, Price
from runs.models import Host, RawFile, Run
from tests.catalog import GB, make_drive, make_run


@pytest.mark.django_db
def test_the_demo_is_found_as_modelled_flagged_and_removed_alone(
    client, stored_files, django_capture_on_commit_callbacks
):
    load_demo()
    for demo in DEMO_DRIVES:
        standing, first = Drive.objects.get(model=demo.model).standing, demo.stretches[0]
        has_cache = 1 < len(demo.stretches) < 5
        assert standing.status == "ranked"
        assert standing.cache_bytes == (
            pytest.approx(first.until_gb * GB, rel=0.15) if has_cache else None
        )
    for route in ("drives", "rankings", "runs", "measurements", "prices", "hosts"):
        assert {row["simulated"] for row in client.get(f"/api/v1/{route}/").json()["results"]} == {
            True
        }
    assert all(path.read_bytes().startswith(b"Simulated") for path in stored_files())

    real = make_run(make_drive(price="5"), host="desk")
    assert "simulated" not in client.get(f"/compare/?drive={real.drive.slug}").text
    with django_capture_on_commit_callbacks(execute=True):
        call_command("remove_demo")
    assert [model.objects.count() for model in (Drive, Price, Host, Run, RawFile)] == [1] * 5
    assert len(stored_files()) == 1
