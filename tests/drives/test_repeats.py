"""Requests that are sent twice."""

import re
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from knox.models import AuthToken

from benchcatalog.accounts.maintainers import setup_path
from drives.models import Drive, Price
from drives.spreadsheet.importer import import_drives
from tests.catalog import make_drive, standing
from tests.forms import inputs_of

pytestmark = pytest.mark.django_db
PASSWORD = "a long enough phrase"
FIRST_MAINTAINER = {"username": "ada", "new_password1": PASSWORD, "new_password2": PASSWORD}


@pytest.fixture(params=["api", "page", "admin", "spreadsheet"])
def send_price(request, api, browser):
    drive = make_drive()

    def send(amount, currency="EUR", source="Shop"):
        price = {"amount": amount, "currency": currency, "date": "2024-01-01", "source": source}
        if request.param == "api":
            assert api.post(f"/api/v1/drives/{drive.slug}/prices/", price).status_code == 201
        elif request.param == "page":
            assert browser.post(f"/manage/drives/{drive.slug}/price/", price).status_code == 302
        elif request.param == "admin":
            reply = browser.post("/admin/drives/price/add/", price | {"drive": drive.pk})
            assert reply.status_code == 302
        else:
            lines = f"slug,{','.join(price)}\n{drive.slug},{','.join(price.values())}"
            import_drives(lines.encode(), save=True)
        return standing(drive).site_price, Price.objects.count()

    return send


def test_a_repeated_price_is_stored_once(send_price):
    assert send_price("49") == send_price("49.00") == (49, 1)
    assert send_price("49", source="Other") == send_price("49") == (49, 2)


@pytest.mark.parametrize("source", ["Shop", ""])
@pytest.mark.parametrize("mistake", [("4900", "EUR"), ("49", "USD")])
def test_a_price_counts_again_after_a_mistake(send_price, mistake, source):
    send_price("49", source=source)
    send_price(*mistake, source=source)
    assert send_price("49", source=source) == send_price("49", source=source) == (49, 3)


def test_stored_duplicates_stay_and_a_repeat_names_the_newest(api):
    drive = make_drive()
    twins = [drive.prices.create(amount=Decimal(49)) for _ in range(2)]
    reply = api.post(f"/api/v1/drives/{drive.slug}/prices/", {"amount": "49", "currency": "eur"})
    assert (reply.json()["id"], Price.objects.count()) == (twins[1].pk, 2)


def token_in(reply):
    return re.search(r"Token (\w{64})", reply.text)[1]


def test_a_reload_shows_the_same_token_and_never_revives_it(browser):
    form = inputs_of(browser.get("/manage/tokens/"))
    first, reloaded = (browser.post("/manage/tokens/", form) for _ in range(2))
    assert (token_in(reloaded), AuthToken.objects.count()) == (token_in(first), 1)
    program = Client(headers={"Authorization": f"Token {token_in(first)}"})
    assert program.post("/api/v1/hosts/", {"name": "bench"}).status_code == 201
    browser.post("/manage/tokens/", form | {"revoke": AuthToken.objects.get().token_key})
    assert "has been revoked" in browser.post("/manage/tokens/", form, follow=True).text
    assert not AuthToken.objects.exists()
    assert token_in(browser.post("/manage/tokens/", inputs_of(first))) != token_in(first)


def test_the_first_maintainers_second_click_logs_in_and_nobody_elses_does():
    link, second, stranger = setup_path(), Client(), Client()
    Client().post(link, FIRST_MAINTAINER)
    assert second.post(link, FIRST_MAINTAINER, follow=True).request["PATH_INFO"] == "/manage/"
    other_password = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")
    for change in ({"username": "eve"}, other_password):
        assert stranger.post(link, FIRST_MAINTAINER | change).status_code == 404
    assert User.objects.get().check_password(PASSWORD)


def test_a_second_click_on_import_is_told_what_the_first_did(browser):
    sheet = SimpleUploadedFile("d.csv", b"Brand,Model,Capacity,Kind,Price\nTestco,X,1TB,SSD,15")
    confirm = {"previewed": browser.post("/manage/spreadsheet/", {"file": sheet}).context["digest"]}
    browser.post("/manage/spreadsheet/", confirm, follow=True)
    Drive.objects.get().prices.create(amount=20)
    again = browser.post("/manage/spreadsheet/", confirm, follow=True)
    assert "This file is imported. Drives: 1 added" in again.text
    assert Drive.objects.get().standing.site_price == 20
