"""Forms that were opened before someone else changed their record."""

import datetime
from decimal import Decimal

import pytest
from django.db.models.signals import pre_save
from django.urls import reverse

from drives.models import Drive, ExchangeRate, Price
from runs.models import Host, Measurement, RawFile, Run
from tests.catalog import make_drive, make_run
from tests.forms import inputs_of

pytestmark = pytest.mark.django_db
DAY = datetime.date(2024, 1, 1)


def admin_url(record, action="change"):
    meta = record._meta
    return reverse(f"admin:{meta.app_label}_{meta.model_name}_{action}", args=[record.pk])


def change_elsewhere(record, **values):
    type(record).objects.filter(pk=record.pk).update(**values)


def stored(record, *names):
    return type(record).objects.values_list(*names).get(pk=record.pk)


@pytest.mark.parametrize(
    ("make", "theirs", "mine"),
    [
        (lambda: make_run(make_drive()), {"published": False, "trimmed": True}, {"credit": "Ada"}),
        (make_drive, {"capacity_bytes": 240_057_409_536, "dram": "own"}, {"part_number": "X1"}),
        (lambda: make_drive(price=5).prices.get(), {"amount": 7, "date": DAY}, {"source": "Shop"}),
        (lambda: ExchangeRate.objects.create(currency="USD", rate=2), {"rate": 3}, {"date": DAY}),
        (lambda: Host.objects.named("bench"), {"kernel": "6.9"}, {"cpu": "Quick"}),
    ],
)
def test_a_stale_admin_form_saves_only_what_its_user_changed(browser, make, theirs, mine):
    record = make()
    page = inputs_of(browser.get(admin_url(record)))
    change_elsewhere(record, **theirs)
    assert browser.post(admin_url(record), page | mine).status_code == 302
    assert stored(record, *theirs, *mine) == (*theirs.values(), *mine.values())


def correct_url(run):
    return reverse("manage-run", args=[run.pk])


@pytest.mark.parametrize("url_of", [admin_url, correct_url])
def test_a_moved_run_stays_moved_even_when_its_old_drive_is_gone(browser, url_of):
    run, other = make_run(make_drive()), make_drive("Two")
    page = inputs_of(browser.get(url_of(run)))
    change_elsewhere(run, drive=other, trimmed=False)
    run.drive.delete()
    browser.post(url_of(run), page | {"credit": "Ada"})
    assert stored(run, "drive", "trimmed", "credit") == (other.pk, False, "Ada")


@pytest.mark.parametrize(("url_of", "key"), [(admin_url, "pk"), (correct_url, "slug")])
def test_a_run_that_both_moved_says_where_it_is(browser, url_of, key):
    run, theirs, mine = make_run(make_drive()), make_drive("Two"), make_drive("Three")
    page = inputs_of(browser.get(url_of(run)))
    change_elsewhere(run, drive=theirs)
    reply = browser.post(url_of(run), page | {"drive": getattr(mine, key)})
    assert "has changed to “Testco Two 20 GB”" in reply.text
    assert stored(run, "drive") == (theirs.pk,)


def test_a_run_is_saved_although_an_analysis_replaced_its_measurements(browser):
    run = make_run(make_drive())
    page = inputs_of(browser.get(admin_url(run)))
    run.measurements.all().delete()
    change_elsewhere(run, status="unranked")
    browser.post(admin_url(run), page | {"credit": "Ada"})
    assert stored(run, "credit") == ("Ada",)


def test_a_field_that_both_changed_is_saved_only_on_a_second_try(browser):
    drive = make_drive()
    page = inputs_of(browser.get(admin_url(drive)))
    change_elsewhere(drive, flash_type="qlc", form_factor="M.2")
    reply = browser.post(admin_url(drive), page | {"flash_type": "tlc", "part_number": "X1"})
    assert "has changed to “QLC” since you opened" in reply.text
    assert stored(drive, "flash_type", "part_number") == ("qlc", "")
    browser.post(admin_url(drive), inputs_of(reply))
    assert stored(drive, "flash_type", "part_number", "form_factor") == ("tlc", "X1", "M.2")


def test_a_form_sent_twice_does_not_clash_with_itself(browser):
    drive = make_drive(price=5)
    page = inputs_of(browser.get(admin_url(drive)))
    page |= {"capacity_bytes": "1TB", "prices-0-amount": "6,50", "prices-1-amount": "9"}
    assert [browser.post(admin_url(drive), page).status_code for _ in range(2)] == [302, 302]
    assert [price.amount for price in drive.prices.all()] == [9, Decimal("6.5")]


def test_a_drives_form_leaves_a_price_that_was_corrected_meanwhile(browser):
    drive = make_drive(price=4900)
    page = inputs_of(browser.get(admin_url(drive)))
    drive.prices.update(amount=49)
    browser.post(admin_url(drive), page | {"prices-0-source": "Shop"})
    assert stored(drive.prices.get(), "amount", "source") == (49, "Shop")


def test_a_drives_form_says_that_a_price_was_deleted_meanwhile(browser):
    drive = make_drive(price=5)
    page = inputs_of(browser.get(admin_url(drive)))
    drive.prices.all().delete()
    assert "one was deleted or moved" in browser.post(admin_url(drive), page).text
    assert not Price.objects.exists()


@pytest.fixture
def just_before_saving():
    """Changes a record after a request has read it."""
    receivers = []

    def arrange(record, **values):
        receivers.append(lambda **_: change_elsewhere(record, **values))
        pre_save.connect(receivers[-1], type(record))

    yield arrange
    receivers.clear()  # Signals hold them only weakly.


@pytest.mark.parametrize("road", ["admin", "api"])
def test_editing_a_host_does_not_bring_back_a_revoked_token(browser, api, just_before_saving, road):
    host = Host.objects.named("bench")
    host.issue_token()
    page = inputs_of(browser.get(admin_url(host)))
    just_before_saving(host, token_digest="")
    if road == "admin":
        browser.post(admin_url(host), page | {"cpu": "Quick"})
    else:
        api.patch("/api/v1/hosts/bench/", {"cpu": "Quick"})
    assert stored(host, "cpu", "token_digest") == ("Quick", "")


@pytest.mark.parametrize("method", ["put", "patch"])
def test_the_api_writes_only_the_given_fields_of_a_drive(api, just_before_saving, method):
    drive = make_drive()
    just_before_saving(drive, flash_type="qlc")
    given = {"manufacturer": "Testco", "model": "Two", "capacity_bytes": 10**12, "kind": "ssd"}
    reply = getattr(api, method)(f"/api/v1/drives/{drive.slug}/", given)
    assert (reply.json()["model"], reply.json()["flash_type"]) == ("Two", "qlc")


def test_a_drive_with_hundreds_of_prices_can_be_saved(browser):
    drive = make_drive()
    Price.objects.bulk_create(Price(drive=drive, amount=n, date=DAY) for n in range(1, 401))
    page = browser.get(admin_url(drive))
    Price.objects.bulk_create(Price(drive=drive, amount=n) for n in range(1, 31))
    edits = {"part_number": "X1", "prices-0-amount": "777"}
    assert browser.post(admin_url(drive), inputs_of(page) | edits).status_code == 302
    assert (Drive.objects.get().part_number, drive.prices.count()) == ("X1", 430)
    assert drive.prices.filter(date=DAY).first().amount == 777
    listing = f"/admin/drives/price/?drive={drive.pk}"
    assert listing in page.text
    assert "430 prices" in browser.get(listing).text


def test_the_admin_pages_of_a_huge_run_are_small(browser):
    run = make_run(make_drive())
    figures = {"name": "job"}
    Measurement.objects.bulk_create(
        Measurement(run=run, position=n, figures=figures) for n in range(1, 1000)
    )
    RawFile.objects.bulk_create(RawFile(run=run, name=n, size_bytes=1) for n in range(1, 1000))
    page = browser.get(admin_url(run))
    assert len(page.content) < 100_000
    assert len(browser.get(admin_url(run, "delete")).content) < 20_000
    for name, count in [("measurement", "1000 measurements"), ("rawfile", "1000 raw files")]:
        listing = f"/admin/runs/{name}/?run={run.pk}"
        assert listing in page.text
        assert count in browser.get(listing, query_params={"run": run.pk, "p": 10}).text


def test_a_runs_parts_and_an_open_run_cannot_be_deleted(browser):
    run = make_run(make_drive())
    assert browser.post(admin_url(run.files.get(), "delete"), {"post": "yes"}).status_code == 403
    change_elsewhere(run, state="analysing")
    action = {"action": "delete_selected", "_selected_action": run.pk, "post": "yes"}
    assert browser.post("/admin/runs/run/", action).status_code == 403
    assert Run.objects.exists()
