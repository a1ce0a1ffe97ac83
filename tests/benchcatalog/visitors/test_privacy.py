import logging
import os
import re
import zipfile
from datetime import timedelta

import pytest
from django.core.cache import caches
from django.core.management import call_command
from django.utils import timezone

from benchcatalog.visitors import tasks
from benchcatalog.visitors.keys import new_key
from benchcatalog.visitors.models import Check, CheckMeasurement, Offer
from benchcatalog.visitors.tasks import delete_expired, remove_orphans
from tests.benchcatalog.visitors.steps import API, checked, offer, page_of, send
from tests.catalog import make_drive, make_run
from tests.logs import LOG_NAME, cliff_log


def addresses_of(page):
    key = page.split("/")[2]
    return [page, f"{page}?plotly", f"{page}offer/", f"{page}files/1/", f"{API}{key}/"]


def test_no_cache_index_or_referrer_gets_a_check(client, settings):
    settings.PAGE_CACHE_SECONDS = 60
    for address in [*addresses_of(page_of()), f"/check/{new_key()}/"]:
        reply = client.get(address)
        assert "no-store" in reply["Cache-Control"], address
        assert "noindex" in reply["X-Robots-Tag"], address
        assert reply["Referrer-Policy"] == "no-referrer", address
        assert not reply.cookies, address
        # A link to share, or a preview of one, would hand the address on.
        assert not re.search(rb'og:url|class="share"', reply.getvalue()), address
    assert not caches["pages"]._cache and not caches["new-pages"]._cache


def test_nothing_lists_a_check_or_its_offer(client, maintainer):
    drive = make_drive()
    public = ["/", "/runs/", "/feed.atom", "/sitemap-drives.xml", drive.get_absolute_url()]
    public += [f"/api/v1/{name}/" for name in ("runs", "measurements", "rankings", "drives")]
    before = [client.get(each).text for each in public if "feed" not in each]
    page = page_of()
    offer(page, drive)
    assert [client.get(each).text for each in public if "feed" not in each] == before
    assert "<entry>" not in client.get("/feed.atom").text
    assert client.get(API).status_code == 405
    key = page.split("/")[2]
    assert key not in maintainer.get("/manage/offers/").text
    assert key not in str(list(Check.objects.values()))


def test_the_log_never_holds_an_address(client, caplog, monkeypatch):
    page = page_of()
    stderr, *_ = logging.getLogger().handlers
    monkeypatch.setattr(caplog.handler, "filters", stderr.filters)
    client.generic("POST", f"{page}offer/", "--b\r\n", "multipart/form-data; boundary=b")
    logging.getLogger("gunicorn.error").error("Error handling request %s", page)
    assert "/check/KEY/offer/ broke off" in caplog.text
    assert page.split("/")[2] not in caplog.text


def test_deleting_leaves_nothing(client, check_files, django_capture_on_commit_callbacks):
    page = page_of()
    offer(page)
    assert len(check_files()) == 1
    with django_capture_on_commit_callbacks(execute=True):
        clicks = [client.post(f"{page}delete/", follow=True) for _ in range(2)]
    assert all("are deleted" in reply.text for reply in clicks)
    assert {client.get(each).status_code for each in addresses_of(page)} == {404}
    assert not any(model.objects.exists() for model in (Check, CheckMeasurement, Offer))
    assert check_files() == []


def test_a_check_deleted_during_its_analysis_leaves_nothing(
    client, check_files, monkeypatch, django_capture_on_commit_callbacks
):
    key, analyse = send().json()["id"], tasks._answer_of_child

    def meanwhile(*arguments):
        with django_capture_on_commit_callbacks(execute=True):
            client.delete(f"{API}{key}/")
        return analyse(*arguments)

    monkeypatch.setattr(tasks, "_answer_of_child", meanwhile)
    assert tasks.analyse_next_check()
    assert (check_files(), CheckMeasurement.objects.count()) == ([], 0)


def test_after_seven_days_it_is_gone_even_before_upkeep(
    client, maintainer, check_files, django_capture_on_commit_callbacks
):
    page = page_of()
    offer(page)
    check = Check.objects.get()
    assert abs(check.expires_at - check.created_at - timedelta(days=7)) < timedelta(minutes=1)
    delete_expired()
    assert client.get(page).status_code == 200
    Check.objects.update(expires_at=timezone.now())
    assert {client.get(each).status_code for each in addresses_of(page)} == {404}
    assert "None is waiting" in maintainer.get("/manage/offers/").text
    with django_capture_on_commit_callbacks(execute=True):
        delete_expired()
    assert (check_files(), Check.objects.count(), Offer.objects.count()) == ([], 0, 0)


def test_a_double_click_makes_one_check_but_another_visitor_gets_their_own(check_files):
    form_key = new_key()
    first, second = (send(to="/check/", form_key=form_key).url for _ in range(2))
    assert first == second
    assert len(check_files()) == 1
    other_files = send({LOG_NAME: cliff_log(slow=60)}, to="/check/", form_key=form_key).url
    guessable = [send(to="/check/", form_key="1").url for _ in range(2)]
    assert len({first, other_files, *guessable}) == 4


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_no_check_and_restores(tmp_path, check_files, stored_files):
    drive = make_drive()
    make_run(drive)
    offer(page_of({"private_bw.1.log": cliff_log(slow=61)}), drive, credit="Secret Name")
    call_command("verify", "--remove-orphans")
    call_command("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        everything = b"".join(map(backup.read, backup.namelist()))
        assert not [name for name in backup.namelist() if "checks" in name]
    assert not any(each in everything for each in (b"Secret", b"private_bw", cliff_log(slow=61)))

    call_command("flush", interactive=False)
    call_command("restore", tmp_path / "backup.zip")
    assert (Check.objects.count(), len(stored_files())) == (0, 1)
    (orphan,) = check_files()
    assert checked()["state"] == "done"
    remove_orphans()
    assert orphan.exists()
    for path in check_files():
        os.utime(path, (0, 0))
    remove_orphans()
    assert [path.name for path in check_files()] == [Check.objects.get().bundle]
