import random
from itertools import count

import pytest
from rest_framework.test import APIClient

from benchcatalog.articles.models import Article
from benchcatalog.mirrors import feed, triggers
from benchcatalog.mirrors.models import PendingChange
from drives.models import Drive, Price
from drives.spreadsheet.importer import import_drives
from runs.hosts import orders, reports
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.analysis_requests import request_analysis
from runs.ingest.corrections import delete_runs
from runs.models import Device, Host, Run
from tests.catalog import make_device, make_drive, make_run
from tests.logs import LOG_NAME, cliff_log
from tests.mirror import Mirror, public_records

API = "/api/v1/"


@pytest.fixture
def mirror():
    return Mirror(APIClient(), page_size=7)


class Maintainer:
    """Each method that starts with `do_` makes one kind of change, by the road that people use."""

    def __init__(self, api, browser, seed):
        self.api, self.browser, self.random, self.numbers = (
            api,
            browser,
            random.Random(seed),
            count(),
        )

    def any(self, records):
        return self.random.choice(list(records.order_by("pk")) or [None])

    def drive_url(self):
        return f"{API}drives/{self.any(Drive.objects).slug}/"

    def patch_run(self, **changes):
        self.api.patch(f"{API}runs/{self.any(Run.objects.filter(device=None)).pk}/", changes)

    def do_add_drive(self):
        make_drive(f"M{next(self.numbers)}", price="20")

    def do_rename_drive(self):
        self.api.patch(self.drive_url(), {"slug": self.random.choice(["a", "b", ""])})

    def do_resize_drive(self):
        self.api.patch(self.drive_url(), {"capacity_bytes": self.random.choice([20, 90]) * 10**9})

    def do_delete_drive(self):
        if drive := self.any(Drive.objects.filter(runs=None)):
            self.api.delete(f"{API}drives/{drive.slug}/")

    def do_add_prices(self):
        row = {"amount": 1 + next(self.numbers), "currency": self.random.choice(["EUR", "USD"])}
        self.api.post(f"{API}prices/", [row | {"drive": self.any(Drive.objects).slug}])

    def do_correct_price(self):
        price = self.any(Price.objects)
        price.source = f"Shop {next(self.numbers)}"
        price.save()

    def do_delete_price(self):
        if Price.objects.count() > 1:
            self.api.delete(f"{API}prices/{self.any(Price.objects).pk}/")

    def do_import_sheet(self):
        row = f"Testco,Sheet,1 TB,SSD,{1 + next(self.numbers)},N{next(self.numbers)}"
        import_drives(f"Brand,Model,Capacity,Kind,Price,Notes\n{row}".encode(), save=True)

    def do_toggle_rate(self):
        if self.api.delete(f"{API}exchange-rates/USD/").status_code == 404:
            self.api.post(f"{API}exchange-rates/", {"currency": "USD", "rate": "0.5"})

    def do_add_run(self):
        log = {LOG_NAME: cliff_log(slow=50 + next(self.numbers) / 100)}
        host, published = self.random.choice(["desk", "lab"]), self.random.random() < 0.8
        make_run(self.any(Drive.objects), log, host, published=published)

    def do_withdraw_or_publish(self):
        self.patch_run(published=self.random.random() < 0.5)

    def do_move_run(self):
        self.patch_run(drive=self.any(Drive.objects).slug)

    def do_redate_run(self):
        self.patch_run(measured_at=f"{self.random.randrange(2010, 2020)}-01-01")

    def do_start_or_end_an_analysis(self):
        if waiting := self.any(Run.objects.filter(state="analysing")):
            analyse_run(waiting.pk)
        else:
            request_analysis(self.any(Run.objects.filter(device=None)), enqueue=False)

    def do_delete_run(self):
        if Run.objects.filter(device=None).count() > 1:
            delete_runs(Run.objects.filter(pk=self.any(Run.objects.filter(device=None)).pk))

    def do_queue_or_cancel(self):
        if queued := self.any(Run.objects.filter(state="queued")):
            orders.cancel(queued)
        else:
            orders.queue_runs(
                Device.objects.get(), self.any(Drive.objects), ["random-read"], rest_seconds=0
            )

    def do_change_hosts(self):
        Device.objects.update(model=f"Disk {next(self.numbers)}")
        host = self.any(Host.objects.filter(devices=None))
        host.name = f"host-{next(self.numbers)}"
        host.save()

    def do_write_or_hide_article(self):
        fields = {"headline": "A", "text": "[chart: write-cliff]", "action": "publish"}
        fields["drives"] = self.any(Drive.objects.exclude(runs=None)).slug
        if Article.objects.count() > 1:
            Article.objects.filter(pk=self.any(Article.objects).pk).update(published=False)
        self.browser.post("/manage/articles/new/", fields)


@pytest.mark.slow
def test_a_mirror_stays_equal_to_the_api_through_a_seeded_series(api, maintainer, mirror):
    make_device()
    make_run(make_drive(price="10"), host="desk")
    person = Maintainer(api, maintainer, seed=1)
    steps = [name for name in dir(person) if name.startswith("do_")] * 3
    person.random.shuffle(steps)
    heard = set()
    for step in steps:
        getattr(person, step)()
        heard |= {(kind, removed) for kind, _, removed in mirror.follow()}
        assert mirror.records == public_records(APIClient()), step
    assert len(heard) >= 11  # Of six kinds, each changed or removed.
    (latecomer := Mirror(APIClient())).follow()
    assert latecomer.records == mirror.records


def test_an_article_follows_its_runs_and_drives(api, maintainer, mirror):
    run = make_run(make_drive())
    written = {"headline": "A", "text": "B", "action": "publish", "drives": run.drive.slug}
    maintainer.post("/manage/articles/new/", written)
    mirror.follow()
    api.patch(f"{API}runs/{run.pk}/", {"published": False})
    assert ("article", "a", False) in mirror.follow()
    api.patch(f"{API}drives/{run.drive.slug}/", {"slug": "new"})
    assert ("article", "a", False) in mirror.follow()


def test_nothing_is_told_of_what_was_never_public(api, maintainer, mirror):
    drive = make_drive()
    host = make_run(drive, host="desk", published=False).host
    mirror.follow()
    cursor = mirror.cursor
    Host.objects.filter(pk=host.pk).update(name="secret")
    make_device(host="secret")
    hidden = make_run(drive, {LOG_NAME: cliff_log() + b"\n"}, host="secret", published=False)
    api.patch(f"{API}runs/{hidden.pk}/", {"notes": "Private"})
    maintainer.post("/manage/articles/new/", {"headline": "Draft", "text": "B", "action": "save"})
    Article.objects.get().delete()
    assert (mirror.follow(), mirror.cursor) == ([], cursor)
    assert set(Mirror(api).follow()) == {("drive", drive.slug, False), ("host", "desk", True)}


@pytest.mark.parametrize("end", ["withdrawn", "deleted", "renamed", "given a withdrawn run"])
def test_a_host_that_was_public_for_a_moment_is_announced_as_removed(api, mirror, end):
    mirror.follow()
    run = make_run(make_drive(), host="brief" if end == "withdrawn" else "")
    host = Host.objects.named("brief")
    assert APIClient().get(f"{API}hosts/brief/").status_code == 200
    if end == "deleted":
        host.delete()
    elif end == "renamed":
        Host.objects.update(name="lasting")
    else:
        api.patch(f"{API}runs/{run.pk}/", {"published": False, "host": "brief"})
    assert ("host", "brief", True) in mirror.follow()


def test_a_run_that_was_public_for_a_moment_is_announced_as_removed(api, mirror):
    mirror.follow()
    run = make_run(make_drive())
    api.patch(f"{API}runs/{run.pk}/", {"published": False})
    assert ("run", run.pk, True) in mirror.follow()
    api.patch(f"{API}runs/{run.pk}/", {"notes": "Now private"})
    assert mirror.follow() == []


def test_a_change_that_commits_late_is_not_passed(mirror):
    slow = make_drive("Slow")
    uncommitted = list(PendingChange.objects.all())
    PendingChange.objects.all().delete()
    make_drive("Quick")
    mirror.follow()
    PendingChange.objects.bulk_create(uncommitted)
    assert mirror.follow() == [("drive", slow.slug, False)]


def test_a_workers_heartbeats_are_no_changes(mirror):
    device = make_device()
    (run,) = orders.queue_runs(device, make_drive(), ["random-read"], rest_seconds=0)
    reports.claim(device.host, run, "n")
    assert ("run", run.pk, False) in mirror.follow()
    reports.record_heartbeat(run, "n", {"step": "", "fraction": 0.5})
    assert mirror.follow() == []


def test_another_site_currency_announces_everything(api, mirror, settings):
    make_drive(price="10")
    api.post(f"{API}exchange-rates/", {"currency": "USD", "rate": "0.5"})
    mirror.follow()
    settings.SITE_CURRENCY = "GBP"
    assert ("exchange_rate", "USD", True) in mirror.follow()
    assert mirror.records == public_records(APIClient())


def test_what_changed_without_triggers_is_announced(mirror):
    mirror.follow()
    triggers.remove_triggers()
    drive = make_drive()
    feed.start_watching()
    assert mirror.follow() == [("drive", drive.slug, False)]


def test_a_backlog_longer_than_one_turn_is_listed_whole(mirror, monkeypatch):
    monkeypatch.setattr(feed, "PENDING_PER_BATCH", 3)
    slugs = [make_drive(f"M{number}").slug for number in range(9)]
    assert [key for _, key, _ in mirror.follow()] == slugs


@pytest.mark.parametrize(
    ("since", "status"), [("7", 400), ("00000000-0", 410), ("{epoch}-999999999999999999", 410)]
)
def test_a_cursor_that_is_not_this_sites_is_refused(client, since, status):
    epoch = client.get(f"{API}changes/").json()["cursor"].partition("-")[0]
    reply = client.get(f"{API}changes/", {"since": since.format(epoch=epoch)})
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (status, "since")
