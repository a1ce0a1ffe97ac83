"""On PostgreSQL, a writer that took a row before its drive could deadlock with an analysis."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.ingest.corrections import save_correction
from tests.catalog import make_drive, make_run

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
    for action in (prices.get().delete, lambda: prices.create(amount=5), run.delete):
        assert drives_locked_before_writing(action) == {run.drive_id}
