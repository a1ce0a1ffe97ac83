"""Which column is which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from openpyxl.utils import get_column_letter

from drives.spreadsheet.cells import Cell
from drives.spreadsheet.money import currencies_meant
from drives.spreadsheet.quantities import is_unit

HEADER_WITHIN_ROWS = 50
MAX_COLUMNS = 100

# By field: the name that exports and messages use, then the others that people give it.
NAMES = {
    "manufacturer": "Manufacturer, brand, make, maker, vendor, mfr, hersteller, marke, merk",
    "model": "Model, model name, product, product name, name, drive, modell",
    "capacity_bytes": "Capacity, size, storage, drive size, kapazität, capaciteit",
    "kind": "Kind, type, drive type, media type, category, typ",
    "part_number": "Part number, part no, part, pn, mpn, sku, model number, model no",
    "interface": "Interface, bus, protocol, connection, schnittstelle",
    "form_factor": "Form factor, form, format",
    "flash_type": "Flash type, flash, nand, nand type, nand flash, cell type, memory type",
    "dram": "DRAM, dram cache, has dram, dram buffer",
    "dram_bytes": "DRAM size, dram cache size, dram capacity",
    "rpm": "RPM, spindle speed, rotational speed, rotation speed, speed rpm",
    "recording": "Recording, recording technology, recording type, cmr/smr, smr/cmr, cmr or smr",
    "advertised_write_bytes_per_second": "Advertised write speed, advertised write, write speed, "
    "write, sequential write, sequential write speed, seq write, rated write speed, max write",
    "role": "Role, reference",
    "slug": "Slug",
    "amount": "Price, cost, amount, current price, unit price, street price, preis, prijs, prix",
    "currency": "Currency, price currency, currency code, währung, valuta",
    "date": "Date, price date, as of, price as of, checked, date checked, last checked, datum",
    "source": "Source, price source, shop, store, retailer, seller, url, link, quelle",
    "order": "Price order",
    "endurance_bytes": "Endurance, tbw, write endurance, rated endurance, terabytes written",
    "power_loss_protection": "Power-loss protection, plp",
    "controller": "Controller, ssd controller",
    "other_names": "Other names, aliases, also known as",
    # Never plain "Notes": people keep private remarks there.
    "notes": "Public notes",
}
# These head a column of whole names, but only in a table that names its drives in no other way.
WHOLE_NAME_HEADERS = {
    *("drivename", "fullname", "title", "item", "device", "disk", "ssd", "hdd", "drives"),
    *("produkt", "bezeichnung", "artikel", "laufwerk", "naam"),
}
LABELS = {field: names.split(", ")[0] for field, names in NAMES.items()}


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


FIELDS = {_squashed(name): field for field, names in NAMES.items() for name in names.split(", ")}


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    field: str | None
    hint: str  # The rest of the header: a unit, a currency, a date format or a remark.

    @property
    def name(self) -> str:
        return self.header or get_column_letter(self.index + 1)


def read_header(cells: Iterable[Cell]) -> list[Column]:
    columns = [Column(index, cell.text, *_identify(cell.text)) for index, cell in enumerate(cells)]
    titles = [column for column in columns if _squashed(column.header) in WHOLE_NAME_HEADERS]
    if titles and not {"manufacturer", "model", "slug"} & {column.field for column in columns}:
        columns[titles[0].index] = replace(titles[0], field="model")
    return columns


def header_score(cells: Iterable[Cell]) -> int:
    """How many fields a row names, or 0 if it is no header."""
    fields = {column.field for column in read_header(cells)} - {None}
    return len(fields) if len(fields) > 1 or fields == {"model"} else 0


def _identify(header: str) -> tuple[str | None, str]:
    """Split "Capacity (GB)", "capacity_gb" or "Price in €" into a field and a hint."""
    if len(header) > 80:
        return None, ""
    for word in reversed(list(re.finditer(r"[^\W_]+", header))):
        if field := FIELDS.get(_squashed(header[: word.end()])):
            rest = header[word.end() :].strip(" _-,:?*.#")
            hint = re.sub(r"(?i)^in[ _]", "", rest.strip("()[] "))
            if field == "amount":
                hint = re.sub(r"(?i)\b(in|ex)[ck]?l?\.? ?(vat|tax|mwst|btw)\b", "", hint)
                hint = hint.strip("()[] ,.")
                # "Price per TB" is no price.
                return (field, hint) if not hint or currencies_meant(hint) else (None, "")
            if not hint or is_unit(hint) or rest.startswith(("(", "[")):
                return field, hint
    return None, ""
