"""Backups of running sites, restored on the other database."""

from contextlib import ExitStack

import pytest

from tests.production.disks import filled, small_disk
from tests.production.sample import KEPT_BACKUPS
from tests.production.stack import REPOSITORY
from tests.production.traffic import Traffic, assert_finished_whole
from tests.rig.postgres import PostgresServer, open_folder
from tests.rig.site import Api, Site

pytestmark = pytest.mark.slow

LISTS = ("drives", "prices", "exchange-rates", "hosts", "runs", "measurements", "rankings")
ORDERINGS = ("sustained_bytes_per_second", "-price_per_sustained_mb_s")


def api_replies(api):
    # Replies hold links, so every site answers to the same name.
    api.http.headers["Host"] = "localhost"
    replies = {name: api.get(f"{name}/", page_size=500) for name in LISTS}
    for ordering in ORDERINGS:
        for name in ("drives", "rankings"):
            replies[name, ordering] = api.get(f"{name}/", ordering=ordering)
    for drive in replies["drives"]["results"]:
        replies[drive["slug"]] = api.get(f"drives/{drive['slug']}/")
    for listed in replies["runs"]["results"]:
        replies[listed["id"]] = run = api.get(f"runs/{listed['id']}/")
        path = f"files/{run['files'][0]['id']}/"
        replies[path] = api.http.get(path).raise_for_status().content
    return replies


def test_from_sqlite_to_postgresql_and_back(tmp_path):
    with Site(tmp_path / "sqlite", "--demo") as site:
        token = site.command("create_token", "tester").strip()
        api = Api(site.url, token)
        with Traffic(api, "Busy") as traffic:
            traffic.wait_for_acknowledged()
            site.command("backup", tmp_path / "busy.zip")
        assert not traffic.refused
        traffic.assert_each_finished_once(site)
        expected = api_replies(api)
        site.command("backup", tmp_path / "sqlite.zip")
    assert expected["runs"]["count"] > 20

    with open_folder() as folder, PostgresServer(folder / "postgres") as postgres:
        site = Site(tmp_path / "postgres", DATABASE_URL=postgres.url)
        site.command("restore", tmp_path / "sqlite.zip")
        with site:
            api = Api(site.url, token)
            assert api_replies(api) == expected
            # With the same files, its runs would change the verdicts on the first drive's.
            sent = len(traffic.acknowledged)
            with Traffic(api, "Busy again", first_number=sent) as traffic:
                traffic.wait_for_acknowledged()
                earlier = set(traffic.acknowledged.values())
                site.command("backup", tmp_path / "postgres.zip")
            assert not traffic.refused

    site = Site(tmp_path / "back")
    site.command("restore", tmp_path / "postgres.zip")
    with site:
        api = Api(site.url, token)
        listed = api.get("runs/", drive=traffic.drive, page_size=500)["results"]
        restored = {run["id"] for run in listed}
        assert earlier <= restored
        for number, run_id in traffic.acknowledged.items():
            if run_id in restored:
                assert_finished_whole(api, run_id, number)
        api.http.headers["Host"] = "localhost"
        for run in expected["runs"]["results"]:
            assert api.get(f"runs/{run['id']}/") == expected[run["id"]]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_is_one_snapshot_and_holds_up_no_writer(tmp_path, database):
    with ExitStack() as servers:
        url = ""
        if database == "postgresql":
            folder = servers.enter_context(open_folder())
            url = servers.enter_context(PostgresServer(folder / "postgres")).url
        site = Site(tmp_path, DATABASE_URL=url, PYTHONPATH=REPOSITORY)
        script = "from tests.production.interleaving import main; main()"
        added, deleted = site.command("shell", "-v0", "-c", script).splitlines()
    assert added == "2 drive(s), 2 run(s), 4 raw file(s) and 1 photo(s) {}"
    assert deleted == "3 drive(s), 0 run(s), 0 raw file(s) and 1 photo(s) {}"


def test_a_backup_that_does_not_fit_leaves_no_file(tmp_path):
    site = Site(tmp_path)
    site.command("restore", KEPT_BACKUPS[0])
    with small_disk(1) as disk, filled(disk, free_bytes=4096):
        with pytest.raises(AssertionError, match=r"was not written.*No space left"):
            site.command("backup", disk / "backup.zip")
        assert [path.name for path in disk.iterdir()] == ["filler"]
