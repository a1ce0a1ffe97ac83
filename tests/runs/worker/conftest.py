import pytest

from runs.worker.client.host import Host
from runs.worker.config import load_config
from tests.programs import require
from tests.rig.loops import MIB, disk_image, loop_device
from tests.rig.worker import config_text
from tests.runs.worker.mock_site import TOKEN, MockSite


@pytest.fixture
def site():
    site = MockSite()
    site.start()
    yield site
    site.stop()


@pytest.fixture
def loop(tmp_path):
    # Not a whole number of 1 MiB blocks, like most drives.
    with loop_device(disk_image(tmp_path / "SERIAL-0001.img", 32 * MIB + 8192)) as loop:
        yield loop


@pytest.fixture
def make_host(site, tmp_path):
    """The worker without Celery, in this process."""

    def make_host(*devices):
        config = tmp_path / "worker.toml"
        settings = {"server": site.url, "token": TOKEN, "broker": "redis://unused"}
        config.write_text(
            config_text(devices, **settings, state_dir="state", heartbeat_seconds=0.1)
        )
        (tmp_path / "state").mkdir(exist_ok=True)
        return Host(load_config(config))

    return make_host


@pytest.fixture
def run_on(site, make_host):
    """Runs a workload on one configured device, and returns what the site received."""
    require("fio", "fio")

    def run_on(device, workload, loop=None, **changes):
        run_id = site.add_run(workload, device["name"], loop, **changes)
        make_host(device).run_benchmark(run_id)
        return site.results[run_id]

    return run_on
