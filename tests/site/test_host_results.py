"""A real worker's result over a link that breaks, and each side against release 0.1.0."""

import os
from contextlib import ExitStack

import pytest

from tests.programs import require, wait_for
from tests.rig.loops import MIB
from tests.rig.paced import Pace
from tests.rig.proxy import CuttingProxy
from tests.rig.redis import RedisServer
from tests.rig.release import release_environment
from tests.rig.site import Site
from tests.site.bench import ENDED, Bench

pytestmark = pytest.mark.slow
STEADY = Pace(64 * MIB, 0, 20e6, 20e6)
FILE_COUNT = 5


def in_the_third_file(body):
    return [at for at in range(len(body)) if body.startswith(b"filename=", at)][2] + 100


def before_the_closing_boundary(body):
    return body.rindex(b"\r\n--")


@pytest.fixture(scope="module")
def release():
    return release_environment("0.1.0")


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    require("fio", "fio")
    with RedisServer(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture(scope="module")
def site(redis, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), REDIS_URL=redis.url) as site:
        yield site


@pytest.fixture
def old_site(redis, release, tmp_path):
    # A Redis database of its own, or the other site would take its analyses.
    site = Site(tmp_path / "site", REDIS_URL=redis.url.removesuffix("0") + "1", **release)
    # Its gunicorn imports from the folder that it starts in, which must not be a checkout.
    site.working_folder = tmp_path
    with site:
        yield site


@pytest.fixture
def bench_on(redis, tmp_path):
    """Gives a new host on a site, and a proxy before that site."""
    with ExitStack() as stack:

        def bench_on(site):
            api = site.api()
            # Release 0.1.0 closes an idle connection sooner than httpx stops reusing it.
            api.http.headers["Connection"] = "close"
            bench = Bench(site, api, redis, tmp_path, stack)
            return bench, stack.enter_context(CuttingProxy(site))

        yield bench_on


def results_on(worker):
    return [each.parent.parent.name for each in worker.state_dir.glob("*/*/result.json")]


def assert_whole(bench, run_id):
    run = bench.api.run_in(run_id, *ENDED)
    assert (run["state"], len(run["files"]), run["validity"]["ranked"]) == (
        "done",
        FILE_COUNT,
        True,
    )
    assert run["measurements"][0]["write"]["bytes"] == STEADY.size_bytes
    assert run["sustained_bytes_per_second"] == pytest.approx(20e6, rel=0.15)


def test_a_result_that_is_cut_twice_arrives_once_and_whole(bench_on, site):
    bench, proxy = bench_on(site)
    proxy.cuts = [in_the_third_file, before_the_closing_boundary]
    worker = bench.start_worker(bench.paced(STEADY).config(), server=proxy.url)
    run_id = bench.order()["id"]
    wait_for(lambda: proxy.statuses, "the first cut")
    proxy.answers_cuts = True
    assert (bench.api.get(f"runs/{run_id}/")["files"], results_on(worker)) == ([], ["spool"])
    assert_whole(bench, run_id)
    wait_for(lambda: not results_on(worker), "the worker to delete its copy")
    assert (proxy.statuses, bench.api.get("runs/")["count"]) == ([408, 408, 202], 1)


def test_a_0_1_0_worker_completes_a_run_though_its_result_is_cut(bench_on, site, release):
    bench, proxy = bench_on(site)
    proxy.cuts, proxy.answers_cuts = [in_the_third_file], True
    device = bench.paced(STEADY).config()
    worker = bench.start_worker(device, server=proxy.url, env=os.environ | release)
    assert len(bench.api.get(f"hosts/{bench.name}/")["workloads"]) == 5
    assert bench.order("verify")["errors"][0]["field"] == "workload"
    assert_whole(bench, bench.order()["id"])
    wait_for(lambda: not results_on(worker), "the worker to delete its copy")
    assert proxy.statuses == [408, 202]


def test_what_a_0_1_0_site_stored_in_part_is_kept_and_repaired_after_its_upgrade(
    old_site, bench_on, release
):
    bench, proxy = bench_on(old_site)
    worker = bench.start_worker(bench.paced(STEADY).config(), server=proxy.url)
    assert_whole(bench, bench.order()["id"])
    wait_for(lambda: not results_on(worker), "the worker to delete its copy")

    proxy.cuts = [in_the_third_file]
    run_id = bench.order()["id"]
    wait_for(lambda: "sent again hourly" in worker.log, "the worker to see the gap")
    assert 0 < len(bench.api.run_in(run_id, *ENDED)["files"]) < FILE_COUNT
    assert results_on(worker) == ["spool"]

    worker.stop()
    bench.site.stop()
    bench.site.env = {name: text for name, text in bench.site.env.items() if name not in release}
    bench.site.start()
    worker.start()
    wait_for(lambda: not results_on(worker), "the worker to delete its copy")
    assert_whole(bench, run_id)
