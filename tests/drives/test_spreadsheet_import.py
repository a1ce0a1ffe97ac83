import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from django.core.management import CommandError, call_command

from drives.models import Drive, Price
from drives.spreadsheet.importer import SpreadsheetError, import_drives, summarise
from drives.units import GB, TB

pytestmark = pytest.mark.django_db

EXAMPLE = Path(__file__).parents[2] / "examples" / "drives.csv"
HEADER = "Brand,Model,Capacity,Kind"
ROW = "Acme,One,240 GB,SSD"


def load(*lines):
    return import_drives("\n".join(lines).encode(), save=True)


def problems(*lines):
    with pytest.raises(SpreadsheetError) as caught:
        load(*lines)
    return caught.value.problems


def prices():
    return [str(price) for price in Price.objects.all()]


def workbook(*rows, **number_formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address, number_format in number_formats.items():
        book.active[address].number_format = number_format
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def test_the_example_previews_imports_and_then_changes_nothing(capsys):
    call_command("import_drives", EXAMPLE, "--dry-run")
    assert "5 added, 0 updated, 0 unchanged. Prices: 4 added" in capsys.readouterr().out
    assert not Drive.objects.exists()
    call_command("import_drives", EXAMPLE)
    call_command("import_drives", EXAMPLE)
    assert "0 added, 0 updated, 5 unchanged. Prices: 0 added" in capsys.readouterr().out
    assert str(Price.objects.get(drive__model="A400")) == "20.85 EUR on 2023-03-26"


def test_the_command_reports_to_an_ascii_terminal(tmp_path, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    (tmp_path / "drives.csv").write_bytes(f"{HEADER}\nAcme,Café,1 TB,SSD".encode())
    call_command("import_drives", tmp_path / "drives.csv")
    assert rb"Acme Caf\xe9 1 TB, added" in terminal.buffer.getvalue()


def test_the_command_names_a_missing_file(tmp_path):
    with pytest.raises(CommandError, match=r"absent\.csv"):
        call_command("import_drives", tmp_path / "absent.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_european_sheet(encoding, separator):
    text = (
        "sep=;\r\nMy drives, March\r\n\r\nBRAND;model ;Capacity (GB);NAND;Price;Date;Shop\r\n"
        "Acme;Größe;1.920;3D TLC;1.299,00 €;01/02/2024;Müller\r\n;;;;;;\r\n"
        "Acme;Two;240;TLC;€ 15,99;26/03/2023;\r\nTotal;;;;1.314,99 €;;\r\n"
    )
    first, second = import_drives(text.replace(";", separator).encode(encoding), save=True)
    assert (first.row_number, second.row_number) == (4, 6)
    assert (first.drive.name, first.drive.kind) == ("Acme Größe 1.92 TB", "ssd")
    assert first.price.source == "Müller"
    assert prices() == ["1299.00 EUR on 2024-02-01", "15.99 EUR on 2023-03-26"]


@pytest.mark.parametrize(
    ("encoding", "source"),
    [
        *(("cp1252", source) for source in ["Café", "Müller", "Señor’s £ shop", "Acme™", "Köp på"]),
        *(("utf-8", source) for source in ["é", "€", "骏傍乘厕", "Магазин", "87 ℃ ✅", "가게"]),
        ("cp1251", "Магазин"),
    ],
)
def test_text_survives_its_encoding(encoding, source):
    content = (f"{HEADER},Price,Source" + f"\n{ROW},5,{source}" * 3).encode(encoding)
    assert import_drives(content, save=False)[0].price.source == source


def test_xlsx_cells_are_read_with_their_formats():
    content = workbook(
        ["Drives"],
        [],
        ["Brand", "Model", "Capacity", "Kind", "DRAM", "Price", "Date"],
        ["Acme", 870, 1.024, "SSD", True, 1299.5, datetime.datetime.fromisoformat("2024-02-01")],
        C4='0.000 "TB"',
        F4="[$£-809]#,##0.00;[Red]-[$£-809]#,##0.00",
    )
    [result] = import_drives(content, save=True)
    assert (result.row_number, result.drive.model, result.drive.dram) == (4, "870", "own")
    assert result.drive.capacity_bytes == 1024 * GB
    assert prices() == ["1299.50 GBP on 2024-02-01"]


def test_a_formula_without_a_result_is_not_taken_for_an_empty_price():
    content = workbook([*HEADER.split(","), "Price"], [*ROW.split(","), "=2*8"])
    with pytest.raises(SpreadsheetError, match=r"Row 2, column Price: .* formula"):
        import_drives(content, save=True)


def test_every_problem_is_listed_and_nothing_is_saved():
    found = problems(
        f"{HEADER},Price,Date",
        f"{ROW},10,2024-01-01",
        "Acme,Two,240,SSD,1.299,01/02/2024",
        "Acme,Three,1 TB,,10,2999-01-01",
    )
    assert [problem.split(":")[0] for problem in found] == [
        *("Row 3, column Capacity", "Row 3, column Price", "Row 3, column Date"),
        *("Row 4, column Kind", "Row 4, column Date"),
    ]
    assert "“01/02/2024” could be 2024-02-01 or 2024-01-02" in found[2]
    assert not Drive.objects.exists()


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("Amazon", "15.99", "column Amazon: this looks like a price"),
        ("Price,Old price", "15,20", "column Old price: this looks like a price"),
        ("Price,Cost", "15,20", "already gives the Price"),
        ("Price,Seen", "15,2023-03-26", "column Seen: this looks like a date"),
        ("Price,Ccy", "15,USD", "column Ccy: this looks like a currency"),
        ("Price", "15,99", "not under a header"),
        ("Price,Notes", "15,99,", "not under a header"),
        ("Price (EUR)", "$15", "both $ and EUR"),
        ("Notes", '"unclosed\nAcme,Two,1 TB,SSD,', "Row 2 is not valid CSV"),
    ],
)
def test_nothing_about_a_price_is_lost_silently(header, cells, message):
    assert message in problems(f"{HEADER},{header}", f"{ROW},{cells}")[0]


def test_harmless_columns_are_ignored_and_reported():
    results = load(f"{HEADER},Price (USD),Notes,Price per TB", f"{ROW},24,was $30,$100")
    assert summarise(results).endswith("Ignored columns: Notes, Price per TB.")
    assert results[0].price.currency == "USD"


def test_a_bare_price_among_foreign_ones_is_refused():
    [problem] = problems(f"{HEADER},Price", f"{ROW},$20", "Acme,Two,1 TB,SSD,30")
    assert problem.startswith("Row 3, column Price: “30” has no currency")


def test_an_update_names_its_changes_and_leaves_empty_cells_alone():
    load(f"{HEADER},RPM,Interface", "Acme,Disk,8001563222016 B,HDD,5400,SATA")
    [result] = load(f"{HEADER},RPM,Interface", "ACME,disk,8TB,,7.2K,")
    assert (result.action, result.changes) == ("updated", ["RPM: 5,400 → 7,200"])
    drive = Drive.objects.get()
    assert (drive.rpm, drive.interface, drive.capacity_bytes) == (7200, "sata", 8001563222016)


def test_an_undated_price_is_added_only_when_it_differs_from_the_newest():
    for amount, count in [(20, 1), (20, 1), (25, 2), (20, 3), (20, 3)]:
        load(f"{HEADER},Price", f"{ROW},{amount}")
        assert Price.objects.count() == count
        for price in Price.objects.all():  # A day passes.
            price.date -= datetime.timedelta(days=1)
            price.save()


@pytest.mark.parametrize(
    ("column", "first", "second"), [("Flash", "TLC", "QLC"), ("Price", "15", "16")]
)
def test_rows_that_contradict_each_other_are_refused(column, first, second):
    [problem] = problems(f"{HEADER},{column}", f"{ROW},{first}", f"{ROW},{second}")
    assert problem.startswith(f"Row 3, column {column}:")
    assert "row 2" in problem


def test_a_repeated_row_counts_once():
    load(f"{HEADER},Price", f"{ROW},15", f"{ROW},15")
    assert (Drive.objects.count(), Price.objects.count()) == (1, 1)


def test_simulated_drives_are_never_touched():
    demo = Drive.objects.create(
        manufacturer="Acme", model="One", capacity_bytes=240 * GB, kind="ssd", simulated=True
    )
    assert "simulated" in problems("Slug,Price", f"{demo.slug},15")[0]
    assert load(f"{HEADER},Price", f"{ROW},15")[0].action == "added"
    assert not demo.prices.exists()


def test_the_baseline_can_move_within_one_file():
    load(f"{HEADER},Role", "Acme,Old,4 TB,HDD,baseline")
    successor = "Acme,New,8 TB,HDD,HDD baseline"
    assert problems(f"{HEADER},Role", successor)[0].startswith("Row 2, column Role: Another")
    load(f"{HEADER},Role", successor, "Acme,Old,4 TB,HDD,none")
    assert Drive.objects.get(role="hdd_baseline").capacity_bytes == 8 * TB


def zipped(member):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", member)
    return output.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "empty"),
        (lambda: HEADER.encode(), "no drives"),
        (lambda: b"a" * 5_000_001, "limit of 5 MB"),
        (lambda: b"a\n" * 10_001, "limit of 10,000 rows"),
        (lambda: zipped(bytes(26_000_000)), "limit of 25 MB unpacked"),
        (lambda: zipped(b"damaged"), "not a readable XLSX"),
        (lambda: bytes(range(256)) * 4, "XLSX"),
    ],
)
def test_unusable_files_are_refused(make, message):
    with pytest.raises(SpreadsheetError, match=message):
        import_drives(make(), save=True)


def test_a_table_copied_from_markdown_or_a_terminal_is_read():
    [result] = load("```csv", HEADER, "Acme,\x1b[1;32mOne\x1b[0m,240 GB,SSD", "```")
    assert (result.row_number, result.drive.name) == (3, "Acme One 240 GB")
