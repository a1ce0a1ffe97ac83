import datetime
from decimal import Decimal

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from drives.spreadsheet.safe_csv import escape, to_csv, unescape


def test_numbers_stay_numbers_and_none_is_empty():
    row = ["Ä", -1, -2.5, Decimal("-15.99"), None, datetime.date(2023, 3, 26)]
    assert to_csv([row]) == "\ufeffÄ,-1,-2.5,-15.99,,2023-03-26\r\n".encode()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_formulas_are_neutralised(text):
    assert to_csv([[text]]).decode("utf-8-sig") == f"'{text}\r\n"


@seed(1)
@given(st.text("'=+-@ \ta"))
def test_unescape_undoes_escape(text):
    assert unescape(escape(text)) == text
