import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from django.db import connection

from drives.units import GB, TB
from runs.worker.check import catalog, report
from runs.worker.check.plan import sized_plan
from runs.worker.check.result import Result
from runs.worker.devices.storage import Drive, Storage
from tests.catalog import make_drive, make_run
from tests.logs import LOG_NAME, analyse, bandwidth_log, cliff_log
from tests.programs import free_port

DRIVE = Drive("sda", "Testco One100", 20 * GB)
[WRITE] = analyse({LOG_NAME: cliff_log()})


def row(manufacturer, model, capacity_gb, part_number="", simulated=False):
    names = {"manufacturer": manufacturer, "model": model, "part_number": part_number}
    return names | {"capacity_bytes": capacity_gb * GB, "simulated": simulated}


@pytest.mark.parametrize(
    ("name", "capacity_gb", "product", "matches"),
    [
        ("Samsung SSD 860 PRO 1TB", 1024, row("Samsung", "860 Pro", 1000), True),
        ("KINGSTON SA400S37120G", 120, row("Kingston", "A400", 120), True),
        ("KINGSTON SA400S37120G", 120, row("Kingston", "Other", 120, "SA400S37/120G"), True),
        ("CT1000MX500SSD1", 1000, row("Crucial", "MX500", 1000), True),
        ("ADATA SU650", 240, row("ADATA", "Ultimate SU650", 240), True),
        ("PNY CS900 120GB SSD", 120, row("PNY", "CS900", 120), True),
        ("Samsung SSD 980 1TB", 1000, row("Samsung", "980", 1000), True),
        ("ST8000DM004-2CX188", 8001, row("Seagate", "BarraCuda", 8000, "ST8000DM004"), True),
        ("SPCC Disk", 512, row("Testco", "A55", 512) | {"other_names": "X1; SPCC Disk"}, True),
        ("Samsung SSD 860 PRO 1TB", 1024, row("Samsung", "860 EVO", 1000), False),
        ("Samsung SSD 980 PRO 1TB", 1000, row("Samsung", "980", 1000), False),
        ("Samsung SSD 970 EVO Plus 1TB", 1000, row("Samsung", "970 EVO", 1000), False),
        ("Samsung SSD 860", 1000, row("Samsung", "860 EVO", 1000), False),
        ("WD_BLACK SN850X 1000GB", 1000, row("WD", "Black SN850", 1000), False),
        ("CT1000P3PSSD8", 1000, row("Crucial", "P3", 1000), False),
        ("P3-1TB", 1000, row("Crucial", "P3", 1000), False),
        ("CT500MX500SSD1", 500, row("Crucial", "MX500", 1000), False),
        ("KINGSTON SA400S37480G", 480, row("Kingston", "A400", 500), False),
        ("Testco One100", 20, row("Testco", "One100", 20, simulated=True), False),
    ],
)
def test_matching_by_the_name_that_linux_gives(monkeypatch, name, capacity_gb, product, matches):
    monkeypatch.setattr(catalog, "_rows", lambda *_, **__: [product | {"slug": "it"}])
    assert bool(catalog._find_slug("", Drive("sda", name, capacity_gb * GB))[0]) == matches


@pytest.mark.parametrize("text", ["a.example", "https://a.example/", "https://a.example/api/v1/"])
def test_an_address_as_people_type_it(text):
    assert catalog.site_url(text) == "https://a.example"


@pytest.mark.parametrize("text", ["", "file:///etc", "http://", "http://a:b"])
def test_what_is_no_address(text):
    with pytest.raises(ValueError, match="not a web address"):
        catalog.site_url(text)


@pytest.fixture
def serve():
    """Starts a server that answers each GET with `answer(path)`: a status and a body."""
    servers = []

    def serve(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = answer(self.path)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def result_with(lookup, write=WRITE):
    plan = sized_plan(Path(), Storage("ext4", [DRIVE]), None, free_bytes=TB, total_bytes=TB)
    result = Result(plan, [write], write, None, "", lookup)
    json.dumps(result.as_json(), allow_nan=False)
    return result


def printed(result):
    console = report.plain_console(stderr=False)
    with console.capture() as capture:
        report.print_result(console, result)
    return capture.get()


def reply(*rows):
    return 200, json.dumps({"results": rows}).encode()


def contender(slug="one", write=WRITE, baseline=None, **changes):
    standing = {"sustained_bytes_per_second": 50e6, "status": "ranked"}
    drive = row("Testco", "One100", 20) | {"slug": slug, "name": slug, "standing": standing}
    return {"drive": drive | changes, "sustained_write": write, "baseline": baseline}


@pytest.mark.parametrize(
    "answer",
    [
        (500, b"oops"),
        (200, b"<html>Log in to the guest network"),
        (200, b"[]"),
        (200, b"[" * 10**5),
        reply(),
        reply(7),
        reply(contender(standing=None)),
        reply(contender(name=["a"])),
        reply(contender(write="text")),
        reply(contender(write=WRITE | {"curve": {"phases": []}})),
        reply(
            contender(
                write=WRITE
                | {"curve": WRITE["curve"] | {"sustained_bytes_per_second": float("nan")}}
            )
        ),
    ],
    ids=range(11),
)
def test_an_odd_catalog_never_costs_the_result(serve, answer):
    text = printed(result_with(catalog.look_up(serve(lambda _: answer), DRIVE, "one")))
    assert "Writes 10 GB at 500 MB/s, then 50 MB/s" in text
    assert "cannot be compared" in text


def test_a_catalog_that_names_no_tool_has_fios_figures(serve):
    answer = reply(contender(write={name: WRITE[name] for name in WRITE.keys() - {"tool"}}))
    result = result_with(catalog.look_up(serve(lambda _: answer), DRIVE, "one"))
    assert result.catalog["outcome"] == "as_measured"


def test_a_dead_or_silent_catalog_is_named(serve, monkeypatch):
    dead = catalog.look_up(f"http://127.0.0.1:{free_port()}", DRIVE, None)
    assert "could not be reached" in dead.problem
    monkeypatch.setattr(catalog, "TIMEOUT_SECONDS", 0.1)
    released = threading.Event()
    silent = catalog.look_up(serve(lambda _: released.wait() and reply()), DRIVE, None)
    released.set()
    assert "did not answer" in silent.problem


def test_a_catalogs_text_stays_text(serve):
    answer = reply(contender(name="[red]Odd[/x] :smile:\x1b[2J\nname"))
    text = printed(result_with(catalog.look_up(serve(lambda _: answer), DRIVE, "one")))
    assert "Catalog: [red]Odd[/x] :smile:?[2J?name" in text


def test_two_candidates_are_named_and_neither_is_chosen(serve):
    twins = [contender(slug)["drive"] | {"role": "none"} for slug in ("one", "two")]
    lookup = catalog.look_up(serve(lambda _: reply(*twins)), DRIVE, None)
    assert lookup.drive is None
    assert "any of one, two; choose with --drive" in lookup.problem


def test_a_simulated_drive_is_called_so_and_never_enters_the_verdict(serve):
    answer = reply(contender(baseline="hdd", simulated=True), contender("hdd", simulated=True))
    result = result_with(catalog.look_up(serve(lambda _: answer), DRIVE, "one"))
    assert "simulated" in result.catalog["sentence"]
    assert "hdd (simulated)" in printed(result)
    assert "hard drive" not in result.verdict


@pytest.mark.slow
def test_against_the_sites_own_api(live_server, monkeypatch):
    # The site's working threads outlive the test, and would keep their connections to its database.
    monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", 0)
    make_run(make_drive("One100"))
    make_run(make_drive("One100", simulated=True, slug="demo"), origin="simulated")
    make_drive("One100", capacity_bytes=40 * GB)
    baseline = make_drive("Spinner", kind="hdd", role="hdd_baseline")
    make_run(baseline, {LOG_NAME: bandwidth_log([100] * 200)})

    result = result_with(catalog.look_up(live_server.url, DRIVE, None))
    assert result.catalog["drive"]["slug"] == "testco-one100-20gb"
    assert result.catalog["outcome"] == "as_measured"
    assert result.verdict.endswith("half of the hard drive's speed.")
    assert "Sustained 50 MB/s 50 MB/s 100 MB/s" in " ".join(printed(result).split())

    for slug, problem in ((None, "was found"), ("nothing", "no drive with the slug nothing")):
        unknown = catalog.look_up(live_server.url, Drive("sda", "Other", 20 * GB), slug)
        assert unknown.drive is None
        assert problem in unknown.problem
    assert catalog.look_up(live_server.url, None, None).baseline["slug"] == baseline.slug

    for name, capacity_gb, maker, model in (
        ("Samsung SSD 860 PRO 1TB", 1024, "Samsung", "860 PRO"),
        ("KINGSTON SA400S37120G", 120, "Kingston", "A400"),
        ("CT1000MX500SSD1", 1000, "Crucial", "MX500"),
    ):
        listed = make_drive(model, manufacturer=maker, capacity_bytes=min(capacity_gb, 1000) * GB)
        found = catalog.look_up(live_server.url, Drive("sda", name, capacity_gb * GB), None)
        assert (found.problem, found.drive and found.drive["slug"]) == ("", listed.slug)
