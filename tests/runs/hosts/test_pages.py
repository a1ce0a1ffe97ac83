"""The maintainers' pages about hosts: pressed twice, from a stale page, or by two people."""

import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from benchcatalog.accounts.maintainers import ensure_maintainer
from benchcatalog.manage.run_actions import ACTIONS
from runs.hosts.reports import claim, record_heartbeat
from runs.models import Device, Host, Run
from runs.models.hosts import token_digest
from tests.catalog import make_device
from tests.runs.hosts.steps import BAY1, NONCE, fresh, queue, report, states

HOST = "/manage/hosts/bench/"
TOKEN_PAGE = f"{HOST}token/"


def hidden_inputs(page):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text))


def options(page, name):
    (select,) = re.findall(rf'<select name="{name}".*?</select>', page.text, re.S)
    return re.findall(r'<option value="([^"]*)"( selected)?', select)


def token_on(page):
    return re.search(r"host_[0-9a-f]{64}", page.text)[0]


def is_valid(token):
    return Host.objects.filter(token_digest=token_digest(token)).exists()


@pytest.fixture
def review(device, drive):
    return f"{HOST}queue/?device=bay1&drive={drive.slug}&workload=suite&rest_seconds=0"


def confirmed(browser, review):
    return hidden_inputs(browser.get(review)) | {"confirm_erase": "SERIAL-bay1"}


def test_a_review_page_queues_once_even_after_its_runs_have_ended(browser, review):
    form = confirmed(browser, review)
    first = browser.post(review, form).url
    assert browser.post(review, form).url == first
    Run.objects.update(state="done")
    assert "not queued again" in browser.post(review, form, follow=True).text
    assert states() == ["done"] * 5
    browser.post(review, confirmed(browser, review))
    assert states() == ["done"] * 5 + ["queued"] * 5


def test_a_second_maintainers_same_order_is_not_queued_while_the_first_is_open(browser, review):
    second = Client()
    second.force_login(ensure_maintainer("bo"), "django.contrib.auth.backends.ModelBackend")
    theirs = confirmed(second, review)
    browser.post(review, confirmed(browser, review))
    assert "not queued again" in second.post(review, theirs, follow=True).text
    assert "same order is still open" in second.get(review).text
    assert Run.objects.count() == 5
    other = review.replace("workload=suite", "workload=random-read")
    second.post(other, confirmed(second, other))
    assert Run.objects.count() == 6


def test_a_cancelled_order_can_be_placed_again_while_it_stops(browser, review, device):
    browser.post(review, confirmed(browser, review))
    first = Run.objects.earliest("id")
    claim(device.host, first, NONCE)
    browser.post(f"/manage/runs/{first.pk}/cancel-suite/")
    browser.post(review, confirmed(browser, review))
    assert states() == ["running"] + ["cancelled"] * 4 + ["queued"] * 5


def test_cancelling_one_run_of_a_suite_says_what_goes_on(browser, device, drive):
    first, *_ = queue(device, drive, "suite")
    claim(device.host, first, NONCE)
    page = browser.post(f"/manage/runs/{first.pk}/cancel/", {"next": HOST}, follow=True)
    assert page.redirect_chain == [(HOST, 302)]
    assert "4 other runs of its suite go on, 2 of them writing." in page.text
    assert "provisional" in page.text
    for shown in (page, browser.get("/manage/")):
        assert f"/manage/runs/{first.pk}/cancel-suite/" in shown.text
        assert len(re.findall(r"/manage/runs/\d+/cancel/", shown.text)) == 4


@pytest.mark.parametrize("elsewhere", ["//example.invalid/", "https://example.invalid/", "manage"])
def test_an_action_leads_nowhere_but_this_site(browser, running, elsewhere):
    reply = browser.post(f"/manage/runs/{running.pk}/cancel/", {"next": elsewhere})
    assert reply.url == f"/runs/{running.pk}/"


def test_withdraw_stops_a_queued_erase_and_owns_up_to_a_started_one(
    browser, running, device, drive
):
    (queued,) = queue(device, drive)
    assert "will not start" in browser.post(f"/manage/runs/{queued.pk}/withdraw/", follow=True).text
    assert "goes on" in browser.post(f"/manage/runs/{running.pk}/withdraw/", follow=True).text
    assert states() == ["running", "cancelled"]


@pytest.mark.parametrize("action", ACTIONS)
def test_an_action_after_the_login_expired_leads_back_to_the_run(client, admin_user, lost, action):
    before = list(Run.objects.values())
    login = client.post(f"/manage/runs/{lost.pk}/{action}/").url
    page = client.post(login, {"username": "admin", "password": "password"}, follow=True)
    assert page.redirect_chain[-1][0] == f"/runs/{lost.pk}/"
    assert "nothing was done" in page.text
    assert list(Run.objects.values()) == before


@pytest.mark.parametrize("change", [{}, {"offered": False}, {"identity": "OTHER"}])
def test_retry_selects_the_runs_own_disk_or_none(browser, device, drive, change):
    make_device("another")
    (run,) = queue(device, drive)
    Run.objects.update(state="failed")
    Device.objects.filter(pk=device.pk).update(**change)
    page = browser.get(f"/manage/runs/{run.pk}/retry/", follow=True)
    selected = [value for value, chosen in options(page, "device") if chosen]
    assert (selected, "no longer in" in page.text) == (
        ([""], True) if change else (["bay1"], False)
    )


def test_the_form_offers_only_what_the_worker_knows(browser, worker):
    page = browser.get(HOST)
    assert (len(options(page, "workload")), "pause_seconds" in page.text) == (13, True)
    report(worker)
    page = browser.get(HOST)
    assert (len(options(page, "workload")), "pause_seconds" in page.text) == (6, False)


@pytest.mark.parametrize(
    "typed, stored",
    [
        *((typed, [10, 60, 300]) for typed in ("10, 60, 300", "10,60,300", " 10 60;300,")),
        ("", [10, 60, 300, 1800]),
        *((typed, None) for typed in ("10, 1,800", "1.5", "5 min", "-1", "1 2 3 4 5 6", "99999")),
    ],
)
def test_pauses_are_read_as_typed_or_refused(browser, review, typed, stored):
    address = f"{review.replace('=suite', '=cache-recovery')}&pause_seconds={typed}"
    page = browser.post(address, {"confirm_erase": "SERIAL-bay1"})
    assert Run.objects.values_list("pause_seconds", flat=True).first() == stored
    assert ("errorlist" in page.text) == (stored is None)


def test_a_reload_shows_the_same_token_again(browser):
    form = hidden_inputs(browser.get("/manage/hosts/")) | {"name": "bench"}
    made = token_on(browser.post("/manage/hosts/", form))
    assert token_on(browser.post("/manage/hosts/", form)) == made and is_valid(made)
    form = hidden_inputs(browser.get(TOKEN_PAGE))
    replaced = token_on(browser.post(TOKEN_PAGE, form))
    assert token_on(browser.post(TOKEN_PAGE, form)) == replaced
    assert (is_valid(made), is_valid(replaced)) == (False, True)


@pytest.mark.parametrize("button", [{}, {"revoke": ""}])
def test_a_stale_page_leaves_a_newer_token_alone(browser, worker, device, button):
    stale = hidden_inputs(browser.get(TOKEN_PAGE)) | button
    newer = device.host.issue_token()
    assert "nothing was done" in browser.post(TOKEN_PAGE, stale, follow=True).text
    browser.post(HOST, button)
    assert is_valid(newer)


def test_a_revoked_host_is_not_called_connected(browser, worker):
    report(worker, broker="embedded")
    assert ">connected<" in browser.get(HOST).text
    form = hidden_inputs(browser.get(TOKEN_PAGE)) | {"revoke": ""}
    page = browser.post(TOKEN_PAGE, form, follow=True).text
    assert (">connected<" in page, ">no token<" in page) == (False, True)


def test_only_maintainers_see_advice_and_the_real_command(browser, worker, device, drive):
    flaw = {"problem": "The device holds data.", "remedy": "wipefs --all /dev/SERIAL-bay1"}
    report(worker, [BAY1 | flaw], broker="redis")
    refused, queued = queue(device, drive) + queue(device, drive)
    Run.objects.filter(pk=refused.pk).update(state="failed", error=f"Refused. {flaw['problem']}")
    for run, private in ((refused, flaw["remedy"]), (queued, "REDIS_URL")):
        assert private in browser.get(run.get_absolute_url()).text
        assert private in browser.get(HOST).text
        assert private not in Client().get(run.get_absolute_url()).text
    assert ">cannot take runs<" in browser.get("/manage/hosts/").text
    report(worker, [BAY1 | flaw | {"identity": "ANOTHER DISK"}])
    assert "wipefs" not in browser.get(refused.get_absolute_url()).text
    Host.objects.update(last_seen=None)
    assert "wipefs" not in browser.get(HOST).text


@pytest.mark.parametrize("action", ["cancel", "cancel-suite"])
def test_the_second_click_on_cancel_does_not_deny_the_first(browser, device, drive, action):
    first, *_ = queue(device, drive, "suite")
    for _ in range(2):
        page = browser.post(f"/manage/runs/{first.pk}/{action}/", follow=True)
        assert "is cancelled." in page.text


def test_a_silent_run_shows_its_last_heartbeat_and_no_time_left(client, running):
    progress = {"step": "Writing", "fraction": 0.5, "seconds_left": 5, "curve": []}
    record_heartbeat(running, NONCE, progress)
    assert "about 6 s left" in client.get(running.get_absolute_url()).text
    Run.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=20))
    page = client.get(fresh(running).get_absolute_url()).text
    assert ("20 min ago" in page, "s left" in page) == (True, False)
