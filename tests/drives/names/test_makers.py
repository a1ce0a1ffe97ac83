import pytest
from django.core.exceptions import ValidationError

from benchcatalog.visitors.models import drive_named
from drives.models import Drive
from drives.search import other_capacities
from drives.spreadsheet.importer import import_drives
from drives.units import TB
from runs.ingest.uploads import stored_or_new_drive

pytestmark = pytest.mark.django_db
BLUE = {"model": "Blue", "capacity_bytes": TB, "kind": "hdd"}


@pytest.fixture
def blue():
    return Drive.objects.create(manufacturer="Western Digital", **BLUE)


def test_an_import_knows_a_maker_by_any_of_its_names(blue):
    rows = b"Brand,Model,Size,Type,Price\nWD,Blue,1TB,HDD,40\nWDC,Red,2TB,HDD,\nwd,Red,2TB,HDD,\n"
    import_drives(rows, save=True)
    assert (Drive.objects.count(), blue.prices.count()) == (2, 1)


def test_forms_find_the_stored_drive_and_add_no_second(blue):
    assert stored_or_new_drive({"manufacturer": "WD", **BLUE}) == drive_named("wd", **BLUE) == blue
    with pytest.raises(ValidationError, match="already in the catalog, as Western Digital Blue"):
        Drive(manufacturer="WD", **BLUE).full_clean()


def test_a_stored_drive_can_be_respelt_and_twins_can_be_edited(blue):
    blue.manufacturer = "WDC"
    blue.full_clean()
    twin = Drive.objects.create(manufacturer="WD", **BLUE)
    twin.full_clean()
    import_drives(b"Brand,Model,Size,RPM\nWD,Blue,1TB,7200\n", save=True)
    assert [drive.slug for drive in Drive.objects.filter(rpm=7200)] == [twin.slug]


def test_the_api_and_the_pages_know_one_maker(blue, api):
    refused = api.post("/api/v1/drives/", {"manufacturer": "WD", **BLUE}, format="json")
    assert "already in the catalog" in refused.text
    larger = Drive.objects.create(manufacturer="WD", **BLUE | {"capacity_bytes": 2 * TB})
    assert api.get("/api/v1/drives/?manufacturer=wdc").json()["count"] == 2
    assert list(other_capacities(Drive.objects.all(), blue)) == [larger]
