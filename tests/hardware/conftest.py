import pytest

from tests.hardware.drives import ALL
from tests.programs import require
from tests.rig.machine import HOST_ADDRESS, emulated_machine
from tests.rig.redis import RedisServer
from tests.rig.site import Site


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    require("fio", "fio")
    require("smartctl", "smartmontools")
    with emulated_machine(tmp_path_factory.mktemp("machine"), ALL) as machine:
        yield machine


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@pytest.fixture(scope="session")
def site(tmp_path_factory, redis):
    """It runs outside the emulator, where Python has its usual speed."""
    settings = {"REDIS_URL": redis.url, "BENCHCATALOG_ALLOWED_HOSTS": HOST_ADDRESS}
    with Site(tmp_path_factory.mktemp("site"), **settings) as site:
        yield site
