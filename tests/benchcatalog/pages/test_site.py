"""The feed, the schema's odd queries, and the page for a stale form."""

from xml.etree import ElementTree

import pytest
from django.test import Client

from tests.catalog import make_drive, make_run

pytestmark = pytest.mark.django_db
LOGIN = "/manage/login/"


def test_the_feed_stays_xml_whatever_a_name_holds(client):
    make_run(make_drive("Ü\uffff\ufffe\x0b\x1b<&💾"), credit="A. Reader\uffff")
    feed = ElementTree.fromstring(client.get("/feed.atom").content)
    assert feed.findtext("{*}entry/{*}title").startswith("Testco Ü<&💾")
    assert "A. Reader" in feed.findtext("{*}entry/{*}summary")


def test_odd_queries_do_not_break_the_schema_or_its_browser(client):
    odd = "%00%0d%0a%22%f0%9f%92%be"
    for path in ("/api/v1/schema/?", "/api/v1/docs/?", "/api/v1/docs/?script&"):
        reply = client.get(f"{path}version={odd}&lang={odd}")
        assert reply.status_code == 200
        assert all(value.isascii() and value.isprintable() for value in reply.headers.values())
        assert client.get(f"{path}format={odd}").status_code == 404


@pytest.fixture
def browser():
    browser = Client(enforce_csrf_checks=True)
    browser.get(LOGIN)
    return browser


def test_a_login_form_from_before_a_login_in_another_tab(browser, admin_user):
    form = {"username": "admin", "password": "password", "next": "/manage/upload/"}
    form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"].value
    assert browser.post(LOGIN, form).status_code == 302
    page = browser.post(LOGIN, form)
    assert (page.status_code, "already logged in as admin" in page.text) == (403, True)
    assert '<a href="/manage/upload/">Carry on' in page.text


@pytest.mark.parametrize(
    ("referer", "link"),
    [
        ("http://testserver/runs/1/", "http://testserver/runs/1/"),
        ("https://elsewhere.example/", "/manage/"),
        ("javascript:alert(1)", "/manage/"),
        ("", "/manage/"),
    ],
)
def test_a_stale_form_leads_back_to_its_page_and_never_off_the_site(browser, referer, link):
    form = {"csrfmiddlewaretoken": "x" * 32}
    page = browser.post("/manage/runs/1/withdraw/", form, headers={"Referer": referer})
    assert (page.status_code, "Nothing was changed" in page.text) == (403, True)
    assert f'<a href="{link}">Open the form again' in page.text


def test_the_page_names_other_causes(browser):
    assert "another site" in browser.post(LOGIN, headers={"Origin": "https://other.example"}).text
    browser.cookies.clear()
    assert "Allow cookies" in browser.post(LOGIN).text


def test_a_browser_that_shows_a_bare_picture_finds_the_icon(client):
    assert client.get("/favicon.ico").url.startswith("/static/icon.svg?")
