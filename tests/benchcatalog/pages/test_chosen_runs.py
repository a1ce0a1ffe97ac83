"""A comparison takes single runs beside drives."""

from datetime import UTC, datetime
from html import unescape

import pytest

from runs.rankings.chosen_runs import labels_of
from tests.catalog import make_drive, make_run, standing
from tests.invented_reports import one_job
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db
SLOWER = {LOG_NAME: cliff_log(50, 200, 400, 25)}
MAY, JUNE = (datetime(2025, month, 1, tzinfo=UTC) for month in (5, 6))


def test_two_runs_of_one_drive_are_compared_each_by_its_own_figures(client):
    drive, other = make_drive(price=20), make_drive("Two")
    old, new = make_run(drive, firmware="A1"), make_run(drive, SLOWER, firmware="B2")
    make_run(other, {LOG_NAME: cliff_log(20, 500, 250, 40)})
    query = f"?drive={other.slug}&run={old.pk}&run={new.pk}"
    page = unescape(client.get(f"/compare/{query}").text)
    assert "Testco One 20 GB (firmware A1) is fastest on long writes, at 50" in page
    assert "Testco One 20 GB (firmware B2) keeps up only 25" in page
    assert f'href="?drive={other.slug}&run={new.pk}"' in page
    rows = client.get(f"/api/v1/compare/{query}").json()["results"]
    speeds = [round(row["drive"]["standing"]["sustained_bytes_per_second"] / 1e6) for row in rows]
    assert ([row["run"] for row in rows], speeds) == ([None, old.pk, new.pk], [40, 50, 25])
    assert standing(drive).run == new


def test_runs_of_one_drive_are_drawn_beside_the_baseline_alone(client):
    baseline = make_run(make_drive("Disk", kind="hdd", role="hdd_baseline")).drive
    make_run(make_drive("Best", role="premium_reference"))
    drive = make_drive()
    page = client.get("/compare/", {"run": [make_run(drive).pk, make_run(drive, SLOWER).pk]})
    assert [chip.contender.drive for chip in page.context["also_drawn"]] == [baseline]


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ({"controller": "AHCI"}, {"controller": "P420i"}, ["AHCI", "P420i"]),
        ({"host": "a", "firmware": "1"}, {"host": "b", "firmware": "1"}, ["on a", "on b"]),
        ({}, {"measured_at": JUNE}, ["1 May 2025", "1 Jun 2025"]),
        ({}, {"firmware": "2"}, ["run {0}", "firmware 2, run {1}"]),
    ],
)
def test_runs_are_labelled_by_what_differs(first, second, labels):
    drive, usual = make_drive(), {"measured_at": MAY, "date_stated": True}
    runs = [make_run(drive, **usual | first), make_run(drive, SLOWER, **usual | second)]
    assert labels_of(runs) == [label.format(*(run.pk for run in runs)) for label in labels]


def test_a_withdrawn_or_unsound_run_gives_no_figure(client):
    drive = make_drive()
    withdrawn, full = make_run(drive, published=False), make_run(drive, SLOWER, filled_first=True)
    page = client.get(f"/compare/?run={withdrawn.pk}&run={full.pk}&run=x&run={'9' * 30}").text
    assert f"Not in the catalog: run {withdrawn.pk}, run x, run 999" in page
    assert "has no result that can be compared. The drive was full" in page
    assert "Sustained write" not in page
    assert client.get(f"/api/v1/compare/?run={withdrawn.pk}").status_code == 400


def test_runs_without_a_long_write_have_their_chart_unfolded_beside_a_baseline(client):
    make_run(make_drive("Disk", kind="hdd", role="hdd_baseline"))
    drive = make_drive()
    runs = [make_run(drive, one_job("read", bs=2**20, iops=iops)).pk for iops in (300, 400)]
    assert 'id="other-tests" open' in client.get("/compare/", {"run": runs}).text
    page = client.get("/compare/", {"run": [*runs, make_run(drive).pk]})
    assert 'id="other-tests">' in page.text
