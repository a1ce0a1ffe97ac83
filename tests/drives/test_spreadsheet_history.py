"""Which rows add a price."""

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from drives.models import Price
from drives.spreadsheet.exporter import export_csv
from drives.spreadsheet.importer import import_drives
from tests.catalog import make_drive

pytestmark = pytest.mark.django_db


def load(*rows):
    lines = ["Slug,Price,Currency,Date,Source,Price order", *(f"one,{row}" for row in rows)]
    return sum(bool(each.price) for each in import_drives("\n".join(lines).encode(), save=True))


def amounts():
    return [price.amount for price in Price.objects.order_by("date", "id")]


@pytest.fixture(autouse=True)
def _drive():
    make_drive(slug="one")


def test_a_history_or_an_export_imported_again_changes_nothing():
    history = ["49,EUR,2024-01-01,Shop,1", "4900,EUR,2024-01-01,Shop,2", "9,EUR,2023-01-01,Shop,"]
    assert [load(*history), load("49,EUR,2024-01-01,Shop,"), load(*history)] == [3, 1, 0]
    assert {result.action for result in import_drives(export_csv(), save=True)} == {"unchanged"}
    assert amounts() == [9, 49, 4900, 49]


def test_a_mistake_in_an_export_can_be_taken_back():
    other = "55,EUR,2024-01-01,Other,1"
    for amount in (49, 4900, 49):
        load(other, f"{amount},EUR,2024-01-01,Shop,2")
    assert amounts() == [55, 49, 4900, 49]


def test_an_earlier_price_of_the_day_does_not_replace_the_last():
    load("49,EUR,2024-01-01,Shop,")
    load("40,EUR,2024-01-01,Shop,1", "49,EUR,2024-01-01,Shop,2")
    assert amounts()[-1] == 49


def test_a_row_without_a_source_may_repeat_any_source():
    load("49,EUR,2024-01-01,Shop,", "55,EUR,2024-01-01,Other,")
    assert (load("49,EUR,2024-01-01,,"), load("55,EUR,,,"), load("50,EUR,2024-01-01,,")) == (
        0,
        0,
        1,
    )


ROW = st.tuples(
    st.sampled_from(["5", "6"]),
    st.sampled_from(["EUR", "USD"]),
    st.sampled_from(["", "2024-01-01", "today"]),
    st.sampled_from(["", "A", "B"]),
    st.sampled_from(["", "", "1", "2"]),
)
FILE = st.lists(
    ROW, min_size=1, max_size=6, unique_by=lambda row: (row[1], row[2] == "2024-01-01", *row[3:])
)


@settings(max_examples=30)
@given(earlier=FILE, later=FILE)
def test_importing_any_file_twice_changes_nothing(earlier, later):
    Price.objects.all().delete()
    for file in (earlier, later):
        rows = [",".join(row).replace("today", str(timezone.localdate())) for row in file]
        load(*rows)
    assert load(*rows) == 0
