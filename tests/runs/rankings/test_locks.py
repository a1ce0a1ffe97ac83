"""On PostgreSQL, a writer that took a row before its drive could deadlock with an analysis."""

import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from drives.models import ExchangeRate
from runs.ingest.corrections import delete_runs, save_correction
from runs.models import Standing
from tests.catalog import make_drive, make_run
from tests.programs import wait_for

pytestmark = pytest.mark.django_db


def drives_locked_before_writing(action):
    with CaptureQueriesContext(connection) as queries:
        action()
    locked = set()
    for query in queries:
        if query["sql"].startswith(("INSERT", "UPDATE", "DELETE")):
            break
        # SQLite runs the same query, without its FOR UPDATE.
        if found := re.search(r'WHERE "drives_drive"."id" IN \((.*?)\)', query["sql"]):
            locked |= set(map(int, found[1].split(",")))
    return locked


def test_moving_a_run_first_locks_both_drives():
    run, new = make_run(make_drive()), make_drive("Other")
    old, run.drive = run.drive, new
    assert drives_locked_before_writing(lambda: save_correction(run, ["drive"])) == {old.pk, new.pk}


def test_adding_and_deleting_first_lock_the_drive():
    run = make_run(make_drive(price="20"))
    prices = run.drive.prices
    delete_run = partial(delete_runs, run.drive.runs.all())
    for action in (prices.get().delete, lambda: prices.create(amount=5), delete_run):
        assert drives_locked_before_writing(action) == {run.drive_id}


def waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
        return bool(cursor.fetchone())


def overlap(first, second):
    """Starts `second` on another connection, and commits `first` once that has ended or waits."""

    def elsewhere():
        try:
            second()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        with transaction.atomic():
            first()
            other = pool.submit(elsewhere)
            wait_for(lambda: other.done() or waits_for_a_lock(), "the other writer")
        other.result()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("is_new_drive", [False, True])
@pytest.mark.parametrize("rate_first", [False, True])
def test_a_first_price_is_converted_by_a_rate_that_arrives_with_it(is_new_drive, rate_first):
    stored = None if is_new_drive else make_drive()

    def add_price():
        (stored or make_drive()).prices.create(amount=20, currency="USD")

    def add_rate():
        ExchangeRate.objects.create(currency="USD", rate=Decimal("0.9"))

    first, second = (add_rate, add_price) if rate_first else (add_price, add_rate)
    if connection.vendor == "postgresql":
        overlap(first, second)
    else:  # SQLite has one writer at a time.
        first()
        second()
    assert Standing.objects.get().site_price == 18
