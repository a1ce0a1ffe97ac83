"""A simulated drive's known behaviour comes out of the API, with real fio, Redis and workers."""

from contextlib import ExitStack

import pytest

from tests.programs import require
from tests.rig.loops import MIB
from tests.rig.paced import Pace, paced_disk
from tests.rig.redis import RedisServer
from tests.rig.site import Site
from tests.rig.worker import WorkerProcess

pytestmark = pytest.mark.slow
MB = 10**6
SPEEDS = {"burst_bytes_per_second": 100e6, "sustained_bytes_per_second": 25e6}
HONEST_BYTES = 96 * MIB
FAKE_BYTES, KEPT_BYTES = 256 * MIB, 60 * MB // 4096 * 4096
# For each drive: how it behaves, and the order for it.
DRIVES = {
    # So long that two seconds for which the host holds one flush up do not spoil the mean.
    "slow-flush": (
        Pace(64 * MIB, flush_seconds=0.012),
        {"workload": "sync-write", "duration_seconds": 30},
    ),
    "honest": (Pace(HONEST_BYTES, kept_bytes=HONEST_BYTES), {"workload": "verify"}),
    "dropping": (Pace(FAKE_BYTES, kept_bytes=KEPT_BYTES), {"workload": "verify"}),
    "wrapping": (Pace(FAKE_BYTES, kept_bytes=KEPT_BYTES, wraps=True), {"workload": "verify"}),
    "shrinking": (
        Pace(1200 * MB, cache_share=0.3, recovery_bytes_per_second=1e9, **SPEEDS),
        {"workload": "cache-by-fill", "rest_seconds": 2},
    ),
    "recovering": (
        Pace(2600 * MB, 1150 * MB, recovery_bytes_per_second=10e6, **SPEEDS),
        {"workload": "cache-recovery", "pause_seconds": [18]},
    ),
    # Its fast pages last for the first round.
    "settling": (
        Pace(64 * MIB, page_stages=((1200, 600), (10**6, 150))),
        {"workload": "steady-state", "duration_seconds": 2},
    ),
    "restless": (
        Pace(64 * MIB, page_stages=((900, 300), (180, 60))),
        {"workload": "steady-state", "duration_seconds": 1},
    ),
    # Its cache is back after any rest, but holds only a quarter of the fill.
    "small-blocks": (
        Pace(256 * MIB, 64 * MB, 80e6, 20e6, recovery_bytes_per_second=20e6, request_seconds=0.002),
        {"workload": "block-sizes", "duration_seconds": 1},
    ),
}
# The long ones get a host each, so that they run side by side.
HOSTS = {
    "recovery": ["recovering"],
    "by-fill": ["shrinking", "small-blocks"],
    "quick": ["honest", "dropping", "wrapping", "slow-flush"],
    "rounds": ["settling", "restless"],
}


def queue_on_a_new_host(api, host, loops, stack, folder, **access):
    token = api.post("hosts/", name=host)["token"]
    devices = [loop.config(name) for name, loop in loops.items()]
    stack.enter_context(WorkerProcess(folder / host, token=token, devices=devices, **access))
    run_ids = {}
    for name, loop in loops.items():
        order = {"device": name, "drive": api.add_drive(name, loop.size_bytes), "rest_seconds": 0}
        order |= DRIVES[name][1] | {"confirm_erase": loop.identity}
        run_ids[name] = api.post(f"hosts/{host}/runs/", **order)["id"]
    return run_ids


@pytest.fixture(scope="module")
def run_of(tmp_path_factory):
    """Gives a drive's run from the API, once it is done."""
    require("fio", "fio")
    folder = tmp_path_factory.mktemp("findings")
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(folder / "redis"))
        site = stack.enter_context(Site(folder, REDIS_URL=redis.url))
        api, run_ids = site.api(), {}
        for host, names in HOSTS.items():
            loops = {
                name: stack.enter_context(paced_disk(folder / name, DRIVES[name][0]))
                for name in names
            }
            run_ids |= queue_on_a_new_host(
                api, host, loops, stack, folder, server=site.url, broker=redis.url
            )

        def run_of(name):
            run = api.run_in(run_ids[name], "done", "failed", "cancelled", seconds=180)
            print(name, run["findings"], [each["sync"] for each in run["measurements"]])
            assert (run["state"], run["error"]) == ("done", "")
            return run

        yield run_of


def test_an_honest_drive_has_no_bad_block(run_of):
    found = run_of("honest")["findings"]["verify"]
    assert (found["good_bytes"], found["bad_bytes"]) == (HONEST_BYTES, 0)


@pytest.mark.parametrize("name", ["dropping", "wrapping"])
def test_a_fake_drives_real_size(run_of, name):
    run = run_of(name)
    found = run["findings"]["verify"]
    assert found["good_bytes"] == pytest.approx(KEPT_BYTES, rel=0.03)
    assert found["good_bytes"] + found["bad_bytes"] == FAKE_BYTES
    assert {each["test"] for each in run["measurements"]} == {"verify"}


def test_a_slow_flush(run_of):
    [measurement] = run_of("slow-flush")["measurements"]
    assert measurement["test"] == "sync-write"
    assert measurement["sync"]["latency_seconds"]["mean"] == pytest.approx(0.012, rel=0.15)


def test_a_cache_that_shrinks_as_the_drive_fills(run_of):
    parts = run_of("shrinking")["findings"]["cache_by_fill"]
    assert [part["fill_fraction"] for part in parts] == [0, 0.5, 0.75, 0.9]
    assert [(part["cache_bytes"], part["bound"]) for part in parts[:2]] == [
        (pytest.approx(360 * MB, rel=0.1), None),
        (pytest.approx(180 * MB, rel=0.1), None),
    ]


def test_a_cache_that_recovers_in_a_pause(run_of):
    [part] = run_of("recovering")["findings"]["cache_recovery"]
    assert (part["pause_seconds"], part["bound"]) == (18, None)
    assert part["cache_bytes"] == pytest.approx(180 * MB, rel=0.2)


def test_where_a_drive_settles(run_of):
    found = run_of("settling")["findings"]["steady_state"]
    assert found["reached"] and 6 <= found["rounds"] < 25
    assert found["iops"] == pytest.approx(150, rel=0.2)
    assert found["fresh_iops"] > 2 * found["iops"]
    assert found["latency_seconds"] == pytest.approx(32 / 150, rel=0.25)


def test_a_drive_that_never_settles(run_of):
    found = run_of("restless")["findings"]["steady_state"]
    assert (found["reached"], found["iops"], found["rounds"]) == (False, None, 25)


def test_every_block_size_is_written_past_the_cache(run_of):
    rows = run_of("small-blocks")["findings"]["block_sizes"]
    assert [row["block_bytes"] for row in rows] == [4096 * 2**n for n in range(12)]
    writes = [row["write_bytes_per_second"] for row in rows]
    assert 0 < writes[0] < 4096 / 0.002 * 1.3
    assert 0 < rows[0]["read_bytes_per_second"] < rows[-1]["read_bytes_per_second"]
    # Inside the cache, the large blocks would be four times as fast.
    assert 10e6 < max(writes) < 40e6
