"""The ways in which programs write a workbook's cells."""

import datetime
import io
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from drives.spreadsheet.cells import SpreadsheetError
from drives.spreadsheet.sheets import read_rows

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
STRINGS_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def with_rows(rows, prolog=""):
    """A workbook whose first row is a header in shared strings, as Excel writes it."""
    with zipfile.ZipFile(io.BytesIO(saved(openpyxl.Workbook()))) as plain:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
    header = '<row r="1"><c t="s"><v>1</v></c><c t="s"><v>0</v></c></row>'
    listed = f'<Override PartName="/xl/strings.xml" ContentType="{STRINGS_TYPE}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
    parts["xl/strings.xml"] = f"<sst {MAIN}><si><t>Price</t></si><si><t>Slug</t></si></sst>"
    parts["xl/worksheets/sheet1.xml"] = (
        f'{prolog}<worksheet {MAIN}><dimension ref="A1"/>'
        f"<sheetData>{header}{rows}</sheetData></worksheet>"
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


def texts(content):
    return {row.number: [cell.text for cell in row.cells] for row in read_rows(content)}


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<c><v>15.990000000000002</v></c>", "15.99"),
        ("<c><v>2.4E+11</v></c>", "240000000000"),
        ("<c><f>2*8</f><v>16</v></c>", "16"),
        ("<c><f>2*8</f><v/></c>", "#VALUE!"),
        ('<c><f t="shared" si="0"/></c>', "#VALUE!"),
        ('<c t="str"><f>""</f><v></v></c>', ""),
        ('<c t="str"><f>A1</f><v>Slug</v></c>', "Slug"),
        ('<c t="e"><v>#N/A</v></c>', "#N/A"),
        ('<c t="b"><v>0</v></c>', "no"),
        ('<c t="d"><v>2024-02-01T10:00:00</v></c>', "2024-02-01"),
        ('<c t="inlineStr"><is><r><t>A</t></r><r><t>4</t></r><rPh><t>e</t></rPh></is></c>', "A4"),
        ('<c s="0"/>', ""),
    ],
)
def test_a_cell_is_read_as_it_is_shown(cell, text):
    assert texts(with_rows(f"<row>{cell}<c><v>1</v></c></row>"))[2] == [text, "1"]


def test_cells_and_rows_keep_their_places():
    rows = '<row r="4"><c r="D4"><v>2</v></c><c r="B4"><v>1</v></c></row><row><c><v>3</v></c></row>'
    assert texts(with_rows(rows)) == {1: ["Slug", "Price"], 4: ["", "1", "", "2"], 5: ["3"]}


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_a_date_counts_from_its_workbooks_first_day(epoch):
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append(["Slug", "Date"])
    book.active.append(["one", datetime.datetime.fromisoformat("2024-02-01 23:30")])
    assert texts(saved(book))[2] == ["one", "2024-02-01"]


def test_a_sheet_that_declares_entities_is_refused():
    row = '<row><c t="str"><v>&many;</v></c></row>'
    with pytest.raises(SpreadsheetError, match="not a readable XLSX"):
        read_rows(with_rows(row, '<!DOCTYPE worksheet [<!ENTITY many "ha">]>'))
