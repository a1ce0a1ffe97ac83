"""Large files, and what an import asks of the database."""

import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from drives.models import Drive, Price
from drives.spreadsheet import sheets
from drives.spreadsheet.importer import Import, SpreadsheetError, import_drives, summarise
from drives.spreadsheet.table import find_table
from runs.models import Standing
from tests.catalog import make_drive, make_run, standing

pytestmark = pytest.mark.django_db
HEADER = "Brand,Model,Capacity,Kind,Flash,Price,Date"


def sheet(row_count, flash="TLC", price=15):
    rows = (f"Testco,M{n},1 TB,SSD,{flash},{price},2024-01-01" for n in range(row_count))
    return "\n".join([HEADER, *rows]).encode()


def queries_of(content, *, save):
    with CaptureQueriesContext(connection) as queries:
        import_drives(content, save=save)
    return [query["sql"] for query in queries]


def test_queries_do_not_grow_with_the_rows():
    for content in (sheet(300), sheet(300, "QLC", 20), sheet(300, "QLC", 20)):
        assert len(queries_of(content, save=True)) < 40
    assert Standing.objects.filter(drive__flash_type="qlc", site_price=20).count() == 300
    assert Price.objects.count() == 600


def test_a_preview_only_reads():
    make_drive()
    assert {sql.split()[0] for sql in queries_of(sheet(3), save=False)} == {"SELECT"}


def test_results_are_the_stored_records():
    make_drive(price=5)
    for result in import_drives(sheet(3), save=True):
        stored = Price.objects.get(pk=result.price.pk)
        assert (stored.drive_id, stored.drive.model) == (result.drive.pk, result.drive.model)


def test_a_corrected_capacity_judges_the_drives_runs_again():
    drive = make_run(make_drive(capacity_bytes=10**12)).drive
    import_drives(f"Slug,Capacity\n{drive.slug},20 GB".encode(), save=True)
    assert standing(drive).status == "ranked"


def test_an_import_sees_what_another_saved_since_it_was_read():
    mine = Import(sheet(3, "QLC"))
    import_drives(sheet(2), save=True)
    assert summarise(mine.save()) == "Drives: 1 added, 2 updated, 0 unchanged. Prices: 1 added."
    assert (Drive.objects.filter(flash_type="qlc").count(), Price.objects.count()) == (3, 3)


def test_an_import_that_another_made_impossible_saves_nothing():
    mine = Import(b"Brand,Model,Capacity,Kind,Role\nA,One,1TB,HDD,none\nA,Two,1TB,HDD,baseline")
    make_drive(kind="hdd", role="hdd_baseline")
    with pytest.raises(SpreadsheetError, match="Row 3, column Role: Another drive"):
        mine.save()
    assert Drive.objects.count() == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("new,TESTCO,one,20 GB,SSD,", "column Model: This model at this capacity is already"),
        ("testco-two-20gb,,One,,,", "column Model: This model at this capacity is already"),
        ("testco-two-20gb,,,,,baseline", "column Role: Only a hard drive"),
        ("no slug,A,B,1 TB,SSD,", "column Slug: Enter a valid"),
        (f",A,{'B' * 101},1 TB,SSD,", "column Model: Ensure this value has at most 100"),
        (",A,B,0 TB,SSD,", "column Capacity: Ensure this value is greater"),
        (",A,B,99999999 TB,SSD,", "column Capacity: Ensure this value is less"),
        ("new,A,,1 TB,SSD,", "column Model: this drive is not in the catalog yet"),
    ],
)
def test_a_preview_knows_the_databases_rules(row, message):
    make_drive("One"), make_drive("Two")
    with pytest.raises(SpreadsheetError, match=message):
        import_drives(f"Slug,Brand,Model,Capacity,Kind,Role\n{row}".encode(), save=False)


def test_names_that_make_one_slug_are_numbered():
    make_drive("Диск", slug="testco-1tb-2")
    rows = "".join(f"Testco,{name},1 TB,SSD\n" for name in "★☆♥")
    results = import_drives(f"Brand,Model,Capacity,Kind\n{rows}".encode(), save=True)
    assert [each.drive.slug for each in results] == ["testco-1tb", "testco-1tb-3", "testco-1tb-4"]


def test_the_header_does_not_count_against_the_row_limit():
    def rows(count):
        return sheets.read_rows(b"Title\nSlug,Price\n" + b"a,1\n" * count + b"Total,9")

    assert len(find_table(rows(10_000)).rows) == 10_000
    with pytest.raises(SpreadsheetError, match="limit of 10,000 rows"):
        find_table(rows(10_001))


def test_the_cell_limit_is_for_all_sheets_together(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 1000)
    book, content = openpyxl.Workbook(), io.BytesIO()
    for _ in range(2):
        book.create_sheet()["A600"] = "far down"
    book.save(content)
    with pytest.raises(SpreadsheetError, match="limit of 1,000 cells"):
        import_drives(content.getvalue(), save=False)


def test_a_long_preview_shows_the_rows_that_change_a_stored_drive(browser):
    make_drive("M599", capacity_bytes=10**12, flash_type="qlc")
    page = browser.post("/manage/spreadsheet/", {"file": SimpleUploadedFile("d.csv", sheet(600))})
    assert page.text.count('<th scope="row">') == 200
    assert all(text in page.text for text in ("QLC → TLC", "599 added", "the other 400"))


def test_a_long_list_of_problems_is_cut_short(browser):
    faulty = SimpleUploadedFile("d.csv", sheet(300, price="soon"))
    page = browser.post("/manage/spreadsheet/", {"file": faulty})
    assert (page.text.count("is not a price"), "100 more" in page.text) == (200, True)
