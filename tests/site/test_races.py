"""The same request twice at the same moment, against a real site on each database."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from tests.forms import inputs_of
from tests.logs import LOG_NAME, cliff_log
from tests.mirror import Mirror, public_records
from tests.programs import wait_for
from tests.rig.postgres import PostgresServer, open_folder
from tests.rig.site import Site

pytestmark = pytest.mark.slow
PASSWORD = "a long enough phrase"


def at_once(send, count=4):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(send, range(count)))


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def site(request, tmp_path_factory):
    with ExitStack() as stack:
        settings = {}
        if request.param == "postgresql":
            folder = stack.enter_context(open_folder())
            settings["DATABASE_URL"] = stack.enter_context(PostgresServer(folder / "db")).url
        yield stack.enter_context(Site(tmp_path_factory.mktemp("site"), **settings))


@pytest.fixture(scope="module")
def claims(site):
    """Four people's browsers, and their replies when all claimed the site at once."""
    link = wait_for(lambda: re.search(r"/manage/setup/\S+", site.log), "the setup link")[0]
    with ExitStack() as stack:
        clients = [stack.enter_context(httpx.Client(base_url=site.url, timeout=60)) for _ in "1234"]
        passwords = {"new_password1": PASSWORD, "new_password2": PASSWORD}
        forms = [inputs_of(client.get(link)) | passwords for client in clients]
        replies = at_once(lambda n: clients[n].post(link, data=forms[n] | {"username": f"u{n}"}))
        yield list(zip(clients, replies, strict=True))


@pytest.fixture(scope="module")
def browser(claims):
    return next(client for client, reply in claims if reply.is_redirect)


@pytest.fixture(scope="module")
def api(site, claims):
    return site.api()


def test_one_person_becomes_the_first_maintainer(claims):
    assert sorted(reply.status_code for _, reply in claims) == [302, 404, 404, 404]


def test_one_price_is_stored(api):
    prices = f"drives/{api.add_drive()}/prices/"
    for amount in range(1, 6):
        replies = at_once(lambda _, amount=amount: api.post(prices, amount=amount))
        assert len({reply["id"] for reply in replies}) == 1
    assert api.get(prices)["count"] == 5


def test_one_token_is_made(browser):
    form = inputs_of(browser.get("/manage/tokens/"))
    replies = at_once(lambda _: browser.post("/manage/tokens/", data=form))
    assert len({re.search(r"Token (\w+)", reply.text)[1] for reply in replies}) == 1


def sheet(brand):
    rows = "".join(f"{brand},M{number},1 TB,SSD,15\n" for number in range(300))
    return f"Brand,Model,Capacity,Kind,Price\n{rows}"


def test_a_preview_is_imported_once(browser):
    page = "/manage/spreadsheet/"
    form = inputs_of(browser.get(page))
    preview = browser.post(page, data=form, files={"file": ("d.csv", sheet("Clicked"))})
    form["previewed"] = re.search(r'name="previewed" value="(\w+)"', preview.text)[1]
    assert all(reply.is_redirect for reply in at_once(lambda _: browser.post(page, data=form)))
    said = re.findall(r"Drives: (\d+) added", browser.get("/drives/").text)
    assert set(said) == {"300"}


def test_two_maintainers_import_the_same_drives(site, claims, tmp_path):
    (tmp_path / "d.csv").write_text(sheet("Twice"))
    outputs = at_once(lambda _: site.command("import_drives", tmp_path / "d.csv"), count=2)
    assert sorted(output.splitlines()[-1] for output in outputs) == [
        "Drives: 0 added, 0 updated, 300 unchanged. Prices: 0 added.",
        "Drives: 300 added, 0 updated, 0 unchanged. Prices: 300 added.",
    ]


def test_moving_a_run_while_prices_arrive_does_not_deadlock(api):
    slugs = [api.add_drive(f"Moved {number}") for number in range(3)]
    run = api.upload(slugs[0], {LOG_NAME: cliff_log()}).json()["id"]

    def write(writer):
        for turn in range(12):
            if writer:
                change = {"drive": slugs[(writer + turn) % 3], "published": False}
                api.http.patch(f"runs/{run}/", json=change).raise_for_status()
            else:
                api.post("prices/", prices=[{"drive": slug, "amount": turn + 1} for slug in slugs])

    at_once(write)
    assert [api.get(f"drives/{slug}/prices/")["count"] for slug in slugs] == [12, 12, 12]


def test_mirrors_miss_nothing_while_several_maintainers_write(site):
    api, reader = site.api(), httpx.Client(base_url=site.url, timeout=60)
    mirrors, done = [Mirror(reader, page_size=5), Mirror(reader)], threading.Event()

    def write(writer):
        for turn in range(4):
            slug = api.add_drive(f"Mirrored {writer}-{turn}")
            prices = [{"drive": slug, "amount": 5 + n, "source": f"Shop {n}"} for n in range(3)]
            cheapest = api.post("prices/", prices=prices)["results"][0]["id"]
            api.http.patch(f"drives/{slug}/", json={"slug": f"{slug}-b"}).raise_for_status()
            api.http.delete(f"prices/{cheapest}/").raise_for_status()
        run = api.upload(f"{slug}-b", {LOG_NAME: cliff_log()}).json()["id"]
        api.http.patch(f"runs/{run}/", json={"published": writer % 2}).raise_for_status()
        api.run_in(run, "done")

    def follow(mirror):
        while not done.wait(0.02):
            mirror.follow()

    with ThreadPoolExecutor() as pool:
        following = [pool.submit(follow, mirror) for mirror in mirrors]
        try:
            at_once(write)
        finally:
            done.set()
    expected = public_records(reader)
    assert [kind for kind, _ in expected].count("run") == 2
    for mirror, follower in zip(mirrors, following, strict=True):
        follower.result()
        mirror.follow()
        assert mirror.records == expected
