import datetime
import io
from decimal import Decimal

import openpyxl
import pytest
from django.core.management import call_command
from hypothesis import example, given, settings
from hypothesis import strategies as st

from drives.models import Dram, Drive, FlashType, Interface, Kind, Price, Recording
from drives.spreadsheet.exporter import export_csv, export_xlsx
from drives.spreadsheet.importer import import_drives

pytestmark = pytest.mark.django_db

TEXT = (
    st.text("=+-@' \t\r\n\",;aé", min_size=1, max_size=6)
    | st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=12)
    | st.sampled_from(["n/a", "#REF!", "_x0041_", "007", "Total"])
)
SIZE = st.integers(1, 2**63 - 1) | st.integers(1, 9000).map(lambda count: count * 10**9)
DRIVE = st.fixed_dictionaries(
    {"manufacturer": TEXT, "model": TEXT, "capacity_bytes": SIZE, "kind": st.sampled_from(Kind)},
    optional={
        "slug": st.sampled_from(["-a", "total", "007", "na"]),
        "part_number": TEXT,
        "form_factor": TEXT,
        "interface": st.sampled_from(Interface),
        "flash_type": st.sampled_from(FlashType),
        "dram": st.sampled_from(Dram),
        "dram_bytes": SIZE,
        "rpm": st.integers(1, 20_000),
        "recording": st.sampled_from(Recording),
        "advertised_write_bytes_per_second": SIZE,
        "endurance_bytes": SIZE,
        "power_loss_protection": st.booleans(),
        "controller": TEXT,
        "other_names": TEXT,
        "notes": TEXT,
        "role": st.just("premium_reference"),
    },
)
PRICE = st.fixed_dictionaries(
    {
        "amount": st.just(Decimal(5)) | st.decimals("0.01", "9999999999.99", places=2),
        "currency": st.sampled_from(["EUR", "USD", "JPY"]),
        "date": st.dates(datetime.date(2023, 1, 1), datetime.date(2023, 1, 2)),
        "source": st.just("") | TEXT,
    }
)
CATALOG = st.lists(
    st.tuples(DRIVE, st.lists(PRICE, max_size=4)),
    min_size=1,
    max_size=3,
    unique_by=(lambda pair: pair[0]["capacity_bytes"], lambda pair: pair[0].get("slug")),
)
NOTES = "- One  \n    - Two\n\n```\nfio\n```\nEnd"
ACME = {"manufacturer": "Acme", "model": "=1+1", "capacity_bytes": 240_057_409_536, "kind": "ssd"}


def snapshot():
    drive_fields = [field.name for field in Drive._meta.fields if field.name != "id"]
    prices = Price.objects.order_by("drive__slug", "-date", "-id")
    return (
        list(Drive.objects.values(*drive_fields)),
        list(prices.values("drive__slug", "amount", "currency", "date", "source")),
    )


@pytest.mark.parametrize("export", [export_csv, export_xlsx])
@settings(max_examples=15)
@given(catalog=CATALOG)
@example(catalog=[(ACME, [{"amount": amount} for amount in (5, 6, 5, 5)])])
@example(catalog=[(ACME | {"notes": NOTES}, [{"amount": 5}, {"amount": 6}])])
def test_an_export_imports_back_to_the_same_catalog(export, catalog):
    Drive.objects.all().delete()
    for values, prices in catalog:
        drive = Drive.objects.create(**values)
        for price in prices:
            drive.prices.create(**price)
    before, content = snapshot(), export()

    assert {result.action for result in import_drives(content, save=True)} == {"unchanged"}
    assert snapshot() == before
    Drive.objects.all().delete()
    import_drives(content, save=True)
    assert snapshot() == before


def test_an_export_holds_no_formula_and_no_simulated_drive(tmp_path):
    Drive.objects.create(**ACME)
    Drive.objects.create(**ACME, simulated=True)
    call_command("export_drives", tmp_path / "drives.XLSX", stdout=io.StringIO())
    _, row = openpyxl.load_workbook(tmp_path / "drives.XLSX").active.rows
    assert (row[1].value, row[1].data_type) == ("'=1+1", "s")
