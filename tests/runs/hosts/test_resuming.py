"""Running the rest of a suite."""

import pytest
from django.utils import timezone

from runs.hosts import orders
from runs.models import Device, Run
from runs.workloads.definitions import SUITES
from tests.catalog import GB, make_drive
from tests.runs.hosts.steps import queue

SUITE = list(SUITES["suite"])
CONFIRMED = {"confirm_erase": "SERIAL-bay1"}
DONE = {"state": "done", "outcome": "done"}
FILLED = DONE | {"trimmed": True}
CUT_OFF = {"state": "failed", "outcome": "failed", "trimmed": True}
UNFILLED = DONE | {"filled_first": False}


@pytest.fixture
def stop(device, drive):
    """Orders a suite, gives its first runs these endings, and cancels the others."""

    def stop(*endings, suite="suite", **order):
        runs = queue(device, drive, suite, **order)
        for run, ending in zip(runs, endings, strict=False):
            if ending:
                Run.objects.filter(pk=run.pk).update(heartbeat_at=timezone.now(), **ending)
        orders.cancel_order(runs[0])
        return runs[0]

    return stop


def address(run):
    return f"/api/v1/hosts/bench/orders/{run.order_key}/"


def queued():
    return list(Run.objects.filter(state="queued").order_by("id"))


@pytest.mark.parametrize(
    ("endings", "rest"),
    [
        ([], SUITE),
        ([FILLED, DONE], SUITE[2:]),
        ([FILLED, {"state": "failed"}, DONE, DONE, DONE], ["sequential-read"]),
        ([CUT_OFF, *[UNFILLED] * 4], [name for name in SUITE if name != "random-write"]),
        ([FILLED, DONE, DONE, DONE, DONE], []),
    ],
)
def test_the_rest_is_what_gave_no_result_that_counts(api, stop, endings, rest):
    first = stop(*endings)
    assert api.get(address(first)).json()["rest"] == rest
    assert api.post(f"{address(first)}resume/", CONFIRMED).status_code == (202 if rest else 409)
    assert [run.workload for run in queued()] == rest


def test_reads_get_a_new_fill_if_the_disk_was_trimmed_since(api, stop):
    first = stop(FILLED, None, DONE, DONE, DONE, DONE, CUT_OFF, suite="full-suite")
    assert api.get(address(first)).json()["rest"][:3] == [*SUITE[:2], "cache-by-fill"]


def test_the_rest_keeps_the_settings_and_is_queued_once(api, stop):
    first = stop(FILLED, suite="full-suite", rest_seconds=7, duration_seconds=9, pause_seconds=[3])
    resume = f"{address(first)}resume/"
    new = api.post(resume, CONFIRMED).json()
    assert {(run.ordered_rest_seconds, run.duration_seconds) for run in queued()} == {(7, 9)}
    assert [run.pause_seconds for run in queued() if run.pause_seconds] == [[3]]
    rest = queued()[0]
    assert api.post(f"{address(rest)}resume/", CONFIRMED).status_code == 409
    orders.cancel_order(rest)
    again = api.post(resume, CONFIRMED)
    assert (again.status_code, again.json()["order_key"], queued()) == (200, new["order_key"], [])
    assert api.post(f"{address(rest)}resume/", CONFIRMED).status_code == 202


@pytest.mark.parametrize(
    ("now", "confirm_erase"),
    [
        ({}, ""),
        ({"identity": "ANOTHER"}, "SERIAL-bay1"),
        ({"identity": "ANOTHER"}, "ANOTHER"),
        ({"size_bytes": 21 * GB}, "SERIAL-bay1"),
        ({"erase_allowed": False}, "SERIAL-bay1"),
        ({"offered": False}, "SERIAL-bay1"),
    ],
)
def test_no_erase_is_queued_for_a_disk_that_nobody_confirmed(
    api, browser, stop, now, confirm_erase
):
    first, sent = stop(FILLED), {"confirm_erase": confirm_erase}
    Device.objects.update(**now)
    assert api.post(f"{address(first)}resume/", sent).status_code == 400
    page = browser.post(f"/manage/runs/{first.pk}/resume/", sent, follow=True).text
    assert "Nothing was queued" in page and ("The rest cannot run" in page) == bool(now)
    assert not queued()


def test_another_card_in_the_same_reader_is_not_retried_under_the_old_confirmation(api, stop):
    first = stop(CUT_OFF)
    Device.objects.update(size_bytes=21 * GB)
    assert api.post(f"/api/v1/runs/{first.pk}/retry/", CONFIRMED).status_code == 400


def test_a_suite_whose_runs_were_moved_apart_has_no_drive_for_its_rest(api, stop):
    first = stop(FILLED)
    Run.objects.filter(pk=first.pk).update(drive=make_drive("Two"))
    assert "several drives" in api.post(f"{address(first)}resume/", CONFIRMED).text


def test_one_click_on_the_page_runs_the_rest(browser, stop):
    first = stop(FILLED)
    button = (
        f'formaction="/manage/runs/{first.pk}/resume/" name="confirm_erase" value="SERIAL-bay1"'
    )
    for path in (first.get_absolute_url(), "/manage/hosts/bench/"):
        assert button in browser.get(path).text
    browser.get(f"/manage/runs/{first.pk}/resume/", CONFIRMED)
    assert not queued()
    clicks = {browser.post(f"/manage/runs/{first.pk}/resume/", CONFIRMED).url for _ in range(2)}
    assert clicks == {queued()[0].get_absolute_url()}
    assert [run.erase_confirmed for run in queued()] == [False, False, True, True]
    assert "The rest was ordered" in browser.get(first.get_absolute_url()).text


def test_a_disk_behind_a_readers_identity_needs_a_tick(browser, stop):
    page = browser.get(stop(FILLED | {"identity_is_own": False}).get_absolute_url()).text
    assert page.count('name="confirm_erase"') == 1
    assert 'type="checkbox" form="order-actions" name="confirm_erase"' in page


def test_only_maintainers_see_or_run_the_rest(client, stop):
    first = stop(FILLED)
    page = client.get(first.get_absolute_url()).text
    assert "the rest" not in page and "SERIAL" not in page
    client.post(f"/manage/runs/{first.pk}/resume/", CONFIRMED)
    assert client.post(f"{address(first)}resume/", CONFIRMED).status_code == 401
    assert not queued()
