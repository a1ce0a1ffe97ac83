import re
from datetime import timedelta

import pytest
from django.utils import timezone

from runs.models import Host, Run
from tests.catalog import make_drive

pytestmark = pytest.mark.django_db


def matters(browser):
    return [each.title for each in browser.get("/manage/").context["matters"]]


def test_the_overview_lists_what_needs_attention_until_it_is_dealt_with(maintainer):
    old, foreign = make_drive(), make_drive("Two")
    old.prices.create(amount=5, date=timezone.localdate() - timedelta(days=181))
    foreign.prices.create(amount=5, currency="GBP")
    run = Run.objects.create(drive=old, state="failed", host=Host.objects.named("only-a-name"))
    Host.objects.named("bench").issue_token()
    assert matters(maintainer) == [
        "1 failed run",
        "bench is silent",
        "No rate for GBP",
        "1 old price",
    ]
    maintainer.post(f"/manage/runs/{run.pk}/withdraw/")
    Host.objects.update(last_seen=timezone.now())
    maintainer.post("/manage/rates/", {"currency": "GBP", "rate": "1.1", "date": "2020-01-01"})
    old.prices.create(amount=6)
    assert matters(maintainer) == []


@pytest.mark.parametrize(
    ("page", "marked"),
    [
        ("", ["Overview", "To do"]),
        ("offers/", ["Results", "From visitors"]),
        ("drives/testco-one-20gb/price/", ["Drives"]),
        ("tokens/", ["Accounts", "Tokens"]),
    ],
)
def test_the_menu_marks_the_open_group_and_page(maintainer, page, marked):
    make_drive()
    menu = maintainer.get(f"/manage/{page}").text.partition('class="tabs"')[2]
    assert re.findall(r'aria-current="\w+">([^<]+)', menu) == marked
