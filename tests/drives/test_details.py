"""Endurance, power-loss protection, controller, other names and notes."""

import pytest

from drives.models import Drive
from drives.spreadsheet.importer import SpreadsheetError, import_drives, summarise
from drives.units import TB
from tests.catalog import make_drive
from tests.forms import inputs_of

pytestmark = pytest.mark.django_db


def load(header, cells):
    content = f"Brand,Model,Capacity,Kind,{header}\nAcme,One,1 TB,SSD,{cells}"
    return import_drives(content.encode(), save=True)


@pytest.mark.parametrize(
    ("header", "cell", "terabytes"),
    [
        ("Endurance", "600 TBW", 600),
        ("TBW", "600", 600),
        ("Endurance", "1.2 PB", 1200),
        ("Endurance (TBW)", '"1,200"', 1200),
        ("Endurance (PBW)", "3.5", 3500),
    ],
)
def test_an_endurance_is_read_as_typed(header, cell, terabytes):
    load(header, cell)
    assert Drive.objects.get().endurance_bytes == terabytes * TB


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("Endurance", "0.3 DWPD", "writes per day"),
        ("Endurance (DWPD)", "25", "writes per day"),
        ("Endurance", "3", "could be petabytes or DWPD"),
        ("PLP", "partial", "is not yes or no"),
        ("Public notes", "x" * 5001, "at most 5000"),
    ],
    ids=range(5),
)
def test_an_unclear_detail_is_refused(header, cell, message):
    with pytest.raises(SpreadsheetError, match=message):
        load(header, cell)


def test_unknown_protection_is_not_none_at_all():
    for cell, stored in [("unknown", None), ("no", False), ("", False), ("Yes", True)]:
        load("PLP", cell)
        assert Drive.objects.get().power_loss_protection is stored


def test_only_public_notes_are_published_and_keep_their_lines():
    results = load("Notes,Public notes", 'Ask Bob,"Good:\r\n\r\n- cheap\r\n  - very"')
    assert Drive.objects.get().notes == "Good:\n\n- cheap\n  - very"
    assert summarise(results).endswith("Ignored columns: Notes.")


def test_the_admin_and_the_api_share_the_details(browser, api):
    drive = make_drive()
    url, in_api = f"/admin/drives/drive/{drive.pk}/change/", f"/api/v1/drives/{drive.slug}/"
    typed = {"endurance_bytes": "1.2 PB", "power_loss_protection": "false", "notes": "A\r\nB"}
    browser.post(url, inputs_of(browser.get(url)) | typed)
    shown = api.patch(in_api, {"controller": "X1", "other_names": "T1; T2"}).json()
    assert [shown[name] for name in typed] == [1200 * TB, False, "A\nB"]
    assert (shown["controller"], shown["other_names"]) == ("X1", "T1; T2")
    assert inputs_of(browser.get(url))["endurance_bytes"] == "1200 TB"
