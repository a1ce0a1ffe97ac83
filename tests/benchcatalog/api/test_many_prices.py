import pytest

from drives.models import Price
from tests.catalog import make_drive, standing

URL = "/api/v1/prices/"


@pytest.fixture
def rows(db):
    one, two = make_drive("One").slug, make_drive("Two").slug
    return [
        {"drive": one, "amount": "10.50"},
        {"drive": one, "amount": "12", "currency": "usd"},
        {"drive": two, "amount": 20, "date": "2023-03-26", "source": "A shop"},
    ]


def test_they_count_and_a_repeat_adds_nothing(api, rows):
    first, again = api.post(URL, [*rows, rows[0]]).json(), api.post(URL, {"prices": rows}).json()
    assert (first["added"], again["added"], Price.objects.count()) == (3, 0, 3)
    assert again["results"] == first["results"][:3]
    assert standing(Price.objects.get(amount=20).drive).site_price == 20


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"drive": "nobody"}, "prices.3.drive"),
        ({"amount": "-1"}, "prices.3.amount"),
        ({"amount": "11"}, "prices.3.amount"),
        ({"date": "0026-03-01"}, "prices.3.date"),
    ],
)
def test_one_bad_row_is_named_and_none_is_stored(api, rows, change, field):
    reply = api.post(URL, [*rows, rows[0] | change])
    assert [each["field"] for each in reply.json()["errors"]] == [field]
    assert (reply.status_code, Price.objects.count()) == (400, 0)


def test_too_many_or_none_are_refused(api, rows):
    assert [api.post(URL, body).status_code for body in (rows * 334, [], "x")] == [400] * 3
