import pytest

from drives.models import Drive
from drives.spreadsheet.importer import SpreadsheetError, import_drives
from drives.units import GB

pytestmark = pytest.mark.django_db


def imported(*lines, kind="ssd"):
    return import_drives("\n".join(lines).encode(), save=True, kind=kind)


@pytest.fixture
def blue():
    named = {"manufacturer": "Western Digital", "model": "Blue", "part_number": "WD10EZEX"}
    return Drive.objects.create(capacity_bytes=1000 * GB, kind="hdd", **named)


def test_whole_names_are_taken_apart_and_found_again():
    expected = {
        "Kingston A400 120GB": ("Kingston", "A400", 120),
        "Samsung SSD 970 EVO Plus (1 TB)": ("Samsung", "970 EVO Plus", 1000),
        "Western Digital WD Blue SN580 - 2TB NVMe": ("Western Digital", "Blue SN580", 2000),
        "Silicon Power Ace A55 238.5G": ("Silicon Power", "Ace A55", 256),
        "SanDisk SSD Plus 480 GB": ("SanDisk", "SSD Plus", 480),
        "960GB Crucial® BX500 2.5 inch SATA 6Gb/s": ("Crucial", "BX500", 960),
        "Testco_One100_1,92TB": ("Testco", "One100", 1920),
    }
    lines = ["Name;Price", *(f"{name};20" for name in expected)]
    drives = [result.drive for result in imported(*lines)]
    found = [(each.manufacturer, each.model, each.capacity_bytes // GB) for each in drives]
    assert found == list(expected.values())
    assert {result.action for result in imported(*lines)} == {"unchanged"}


@pytest.mark.parametrize(
    "lines",
    [
        ("Drive,Size,Type", "Seagate IronWolf,4 TB,HDD"),
        ("Title,Price", "Seagate IronWolf 4TB Hard Drive,99"),
        ("Model", "Seagate IronWolf 4TB 5400 RPM"),
    ],
)
def test_the_other_columns_are_optional(lines):
    [result] = imported(*lines, kind="")
    assert (result.drive.name, result.drive.kind) == ("Seagate IronWolf 4 TB", "hdd")


def test_a_shops_title_prices_the_stored_drive(blue):
    imported(
        "Product;Price;Shop",
        "WD Blue 1TB Desktop Hard Drive, reliable storage;40;one",
        "WD10EZEX;41;two",
        "WD Blue SSD 1TB;70;one",
    )
    assert sorted(price.amount for price in blue.prices.all()) == [40, 41]
    assert Drive.objects.get(kind="ssd").model == "Blue SSD"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("WD Blue,", "has no capacity"),
        ("Kingston A400 120GB,240 GB", "has another capacity"),
        ("860 EVO 1TB,", "does not start with a manufacturer"),
        ("Blue SN580 1TB,", "does not start with a manufacturer"),
        ("Kingston 120GB,", "its model is not clear"),
        ("Kingston A400 120GB SSD great value,", "its model is not clear"),
        ("WD Blue 1TB SSD,", "would be Western Digital Blue 1 TB, but it names another kind"),
        (",1 TB", "this is empty"),
    ],
)
def test_a_name_that_is_not_clear_is_refused(blue, row, cause):
    with pytest.raises(SpreadsheetError, match=f"^Row 2, column Name: .*{cause}"):
        imported("Name,Capacity", row)
    assert Drive.objects.get() == blue


def test_with_a_slug_the_column_is_still_only_the_model(blue):
    imported("Slug,Model", f"{blue.slug},Caviar Blue")
    assert Drive.objects.get().name == "Western Digital Caviar Blue 1 TB"
