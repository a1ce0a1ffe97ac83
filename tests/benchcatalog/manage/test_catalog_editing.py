"""Drives, prices and rates on the site's own pages, as a maintainer who is no owner."""

import io
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from drives.models import Drive, ExchangeRate, Price
from drives.spreadsheet.importer import import_drives
from runs.models import Run
from tests.catalog import make_device, make_drive, make_run, standing
from tests.forms import inputs_of

pytestmark = pytest.mark.django_db
ADD = "/manage/drives/add/"
NEW = {"manufacturer": "Testco", "model": "New", "capacity_bytes": "240 GB", "kind": "ssd"}


def send(browser, address, **changes):
    return browser.post(address, inputs_of(browser.get(address)) | changes)


def edit(browser, drive, **changes):
    return send(browser, f"/manage/drives/{drive.slug}/edit/", **changes)


def test_a_drive_is_added_once_however_often_its_form_is_sent(maintainer):
    assert {send(maintainer, ADD, **NEW).url for _ in "12"} == {"/drives/testco-new-240gb/"}
    assert "already in the catalog" in send(maintainer, ADD, **NEW, interface="nvme").text
    assert Drive.objects.get().capacity_bytes == 240 * 10**9


def test_adding_a_drive_returns_to_the_order_form_as_it_was(maintainer):
    make_device()
    address = f"{ADD}?device=bay1&drive=&rest_seconds=7&next=/manage/hosts/bench/%23order"
    form = inputs_of(maintainer.get(send(maintainer, address, **NEW).url))
    assert (form["drive"], form["rest_seconds"]) == ("testco-new-240gb", "7")
    assert send(maintainer, f"{ADD}?next=//elsewhere.example/", **NEW).url.startswith("/drives/")


def test_adding_a_drive_returns_to_the_correction_which_then_moves_the_run(maintainer):
    run = make_run(make_drive())
    back = send(maintainer, f"{ADD}?next=/manage/runs/{run.pk}/", **NEW).url
    send(maintainer, back)
    assert Run.objects.get().drive.model == "New"


def test_a_stale_form_keeps_anothers_change(maintainer):
    drive = make_drive()
    address = f"/manage/drives/{drive.slug}/edit/"
    stale = inputs_of(maintainer.get(address))
    edit(maintainer, drive, role="premium_reference")
    maintainer.post(address, stale | {"interface": "sata"})
    assert Drive.objects.values_list("role", "interface").get() == ("premium_reference", "sata")


@pytest.mark.parametrize(
    "page", ["/manage/drives/{slug}/edit/", "/admin/drives/drive/{pk}/change/"]
)
def test_a_new_baseline_replaces_the_old_in_one_edit_or_not_at_all(maintainer, page):
    old, new = make_drive("Disk", kind="hdd", role="hdd_baseline"), make_drive()
    address = page.format(slug=new.slug, pk=new.pk)
    assert "replaces Testco Disk 20 GB" in maintainer.get(address).text
    assert "Only a hard drive" in send(maintainer, address, role="hdd_baseline").text
    assert Drive.objects.get(role="hdd_baseline") == old
    send(maintainer, address, role="hdd_baseline", kind="hdd")
    assert Drive.objects.get(role="hdd_baseline") == new


def test_only_a_drive_without_runs_is_deleted(maintainer):
    tested, untested = make_run(make_drive()).drive, make_drive("Two", price="5")
    for drive in (tested, untested, untested):
        assert maintainer.post(f"/manage/drives/{drive.slug}/delete/").status_code == 302
    assert Drive.objects.get() == tested


def test_clearing_a_slug_keeps_the_address(maintainer):
    drive = make_drive()
    assert edit(maintainer, drive, slug="").url == "/drives/testco-one-20gb/"


def test_old_addresses_lead_to_the_drive(maintainer, client, api):
    drive = make_run(make_drive(slug="first")).drive
    api.patch("/api/v1/drives/first/", {"slug": "second"})
    api.patch("/api/v1/drives/second/", {"slug": "third"})
    for path in (
        "/drives/{}/?x=gb",
        "/drives/{}/charts/write-cliff.svg",
        "/api/v1/drives/{}/prices/",
    ):
        reply = client.get(path.format("first"))
        assert (reply.status_code, reply.url) == (301, path.format("third"))
    assert api.post("/api/v1/drives/second/prices/", {"amount": 5}).status_code == 308
    [row] = client.get("/api/v1/compare/?drive=first&drive=third").json()["results"]
    assert row["slug"] == "third"
    assert not client.get("/compare/?drive=second").context["unknown"]
    api.patch("/api/v1/drives/third/", {"slug": "first"})
    assert client.get(drive.get_absolute_url()).status_code == 200
    assert client.get("/drives/never/").status_code == 404


def test_a_new_drive_does_not_take_over_an_old_address(api):
    for model in ("One", "Two"):
        renamed = {"slug": model, "model": f"Not {model}"}
        api.patch(f"/api/v1/drives/{make_drive(model).slug}/", renamed)
    [row] = import_drives(b"Brand,Model,Capacity,Kind\nTestco,Two,20 GB,SSD", save=True)
    assert (make_drive().slug, row.drive.slug) == ("testco-one-20gb-2", "testco-two-20gb-2")


@pytest.mark.parametrize(
    ("maker", "model", "slug"),
    [("Диск", "Быстрый", "disk-bystryy-1tb"), ("甲", "乙®", "jia-yi-1tb"), ("★", "☆", "drive-1tb")],
)
def test_a_name_in_another_script_makes_a_slug(maker, model, slug):
    assert make_drive(model, manufacturer=maker, capacity_bytes=10**12).slug == slug


def test_a_price_is_corrected_and_deleted(maintainer):
    drive = make_drive(price="4900")
    address = f"/manage/drives/{drive.slug}/price/{drive.prices.get().pk}/"
    assert address in maintainer.get(f"/manage/drives/{drive.slug}/price/").text
    send(maintainer, address, amount="49,00")
    assert standing(drive).site_price == 49
    assert "cannot be undone" in maintainer.get(f"{address}delete/").text
    assert [maintainer.post(f"{address}delete/").status_code for _ in "12"] == [302, 302]
    assert standing(drive).site_price is None


@pytest.mark.parametrize(
    ("stored", "typed", "saved"),
    [
        ("EUR", {"amount": "$18.50"}, "18.50 USD"),
        ("CAD", {"amount": "$18.50"}, "18.50 CAD"),
        ("USD", {"amount": "18.50"}, "18.50 USD"),
        ("EUR", {"amount": "$18.50", "currency": "CAD"}, "18.50 CAD"),
        ("EUR", {"amount": "$18.50", "currency": "GBP"}, "5.00 EUR"),
    ],
)
def test_an_amounts_sign_beats_only_a_currency_that_was_filled_in(maintainer, stored, typed, saved):
    price = make_drive().prices.create(amount=5, currency=stored)
    send(maintainer, f"/manage/drives/{price.drive.slug}/price/{price.pk}/", **typed)
    assert str(Price.objects.get()).startswith(saved)


def test_a_price_from_the_year_26_is_refused(maintainer):
    reply = send(
        maintainer, f"/manage/drives/{make_drive().slug}/price/", amount="5", date="0026-03-01"
    )
    assert ("Check the year" in reply.text, Price.objects.count()) == (True, 0)


def test_a_rate_is_set_replaced_and_deleted(maintainer):
    drive = make_drive()
    drive.prices.create(amount=10, currency="GBP")
    assert "Rate in EUR" in maintainer.get("/manage/rates/").text
    doubtful = send(maintainer, "/manage/rates/", currency="gbp", rate="1,165")
    assert "could mean 1.165 or 1165" in doubtful.text
    for rate in ("1,17", "1.165"):
        send(maintainer, "/manage/rates/", currency=" gbp", rate=rate)
    assert (ExchangeRate.objects.get().rate, standing(drive).site_price) == (
        Decimal("1.165"),
        11.65,
    )
    assert "1 drive is ranked by such" in maintainer.get("/manage/rates/GBP/delete/").text
    assert [maintainer.post("/manage/rates/GBP/delete/").status_code for _ in "12"] == [302, 302]
    assert standing(drive).site_price is None


def test_a_price_list_states_its_kind_once(maintainer, tmp_path):
    make_drive("Known", kind="other")
    rows = (
        b"Brand,Model,Capacity,RPM\nTestco,Known,20 GB,\nTestco,Disk,1 TB,7200\nTestco,%s,1 TB,\n"
    )
    sheet = SimpleUploadedFile("list.csv", rows % b"Page")
    preview = maintainer.post("/manage/spreadsheet/", {"file": sheet, "kind": "ssd"})
    maintainer.post(
        "/manage/spreadsheet/", inputs_of(preview) | {"previewed": preview.context["digest"]}
    )
    (tmp_path / "list.csv").write_bytes(rows % b"Command")
    call_command("import_drives", "--kind", "SSD", tmp_path / "list.csv", stdout=io.StringIO())
    kinds = {"Known": "other", "Disk": "hdd", "Page": "ssd", "Command": "ssd"}
    assert dict(Drive.objects.values_list("model", "kind")) == kinds
