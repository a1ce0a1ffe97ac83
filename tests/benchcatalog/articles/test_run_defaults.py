import pytest

from runs.hosts.orders import queue_runs
from runs.models import Run
from tests.catalog import make_device, make_drive, make_run

DEFAULTS = ("Ada", "CC BY 4.0")
# What a run arrives with, and the credit and licence that it should end up with.
CASES = [
    ({}, DEFAULTS),
    ({"credit": "Ada"}, DEFAULTS),
    ({"licence": "CC0"}, ("Ada", "CC0")),
    ({"credit": "Someone else"}, ("Someone else", "")),
    ({"origin": "owner"}, ("", "")),
    ({"origin": "simulated"}, ("", "")),
]


def set_defaults(admin_client, **more):
    said = {"name": "A", "tagline": "B", "default_credit": "Ada", "default_licence": "CC BY 4.0"}
    assert admin_client.post("/manage/site/", said | more).status_code == 302


def run_with(stated):
    return make_run(make_drive(simulated=stated.get("origin") == "simulated"), **stated)


def terms():
    return Run.objects.values_list("credit", "licence").get()


@pytest.mark.parametrize(("stated", "expected"), CASES)
def test_a_new_run_takes_the_defaults_only_if_it_is_the_sites_own(admin_client, stated, expected):
    set_defaults(admin_client)
    run_with(stated)
    assert terms() == expected


def test_an_ordered_run_takes_them_too(admin_client):
    set_defaults(admin_client)
    queue_runs(make_device(), make_drive(), ["random-read"], rest_seconds=0)
    assert terms() == DEFAULTS


def test_stored_runs_take_them_only_when_asked(client, admin_client):
    run = run_with({})
    owners = make_run(make_drive("Other"), origin="owner")
    set_defaults(admin_client)
    assert "Ada" not in client.get(run.drive.get_absolute_url()).text
    set_defaults(admin_client, for_stored_runs="on")
    assert "Measured by Ada (CC BY 4.0)" in client.get(run.drive.get_absolute_url()).text
    assert Run.objects.get(credit="", licence="") == owners
