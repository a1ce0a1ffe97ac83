"""`make test-image`: both targets of the Dockerfile, built and run.

This takes minutes and downloads packages. The file's name keeps it out of every other test run.
"""

import json
import os
import re
import signal
import tempfile
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

from tests.image.base import provide_base
from tests.image.buildah import Buildah, run
from tests.logs import LOG_NAME, MB, cliff_log
from tests.programs import free_port, require_root, wait_for
from tests.rig.loops import disk_image, loop_device
from tests.rig.postgres import PostgresServer, open_folder
from tests.rig.processes import children
from tests.rig.redis import RedisServer, documented_acl
from tests.rig.site import Api
from tests.rig.worker import config_text

SITE_UID = 10001
# Where docker-compose.yml mounts it.
WORKERS_VOLUME = "var/lib/benchcatalog-worker"


@pytest.fixture(scope="module")
def buildah(pytestconfig):
    require_root("to build images in a chroot")
    with tempfile.TemporaryDirectory(prefix="benchcatalog-image-") as folder:
        buildah = Buildah(Path(folder))
        try:
            base = provide_base(buildah)
            # After pytest's own last line, where it is not missed.
            pytestconfig.add_cleanup(lambda: print(base))
            yield buildah
        finally:
            # A build that was interrupted leaves its container mounted.
            buildah("rm", "--all")


@pytest.fixture(scope="module")
def site_image(buildah):
    return buildah.build("site")


@pytest.fixture(scope="module")
def host_image(buildah):
    return buildah.build("test-host")


@pytest.fixture
def volume(buildah, site_image, tmp_path):
    """As Docker makes a new volume: a copy of the image's /data, with its owner and mode."""
    with buildah.container(site_image) as container:
        run("cp", "--archive", container.root / "data", tmp_path / "volume")
    return tmp_path / "volume"


@contextmanager
def serving(buildah, image, volume, **settings):
    """A new container that runs the image's own command, but on a free port of 127.0.0.1."""
    config = buildah.config(image)
    *command, bind = config["Cmd"]
    assert (bind, list(config["ExposedPorts"])) == ("0.0.0.0:8000", ["8000/tcp"])
    assert list(config["Volumes"]) == ["/data"]
    address = f"127.0.0.1:{free_port()}"
    flags = ["--cap-drop=all", f"--volume={volume}:/data"]
    flags += [f"--env={name}={value}" for name, value in settings.items()]
    with buildah.container(image, *flags) as container:
        # Or buildah would lay a volume of its own over ours.
        buildah("config", "--volume=/data-", container.name)
        with container.started([*command, address], volume.with_name("site.log")) as process:
            wait_for(lambda: answers(process, f"http://{address}/healthz"), "the site", 180)
            pid = first_process(process)
            yield container, f"http://{address}", pid
            os.kill(pid, signal.SIGTERM)
            assert process.wait(30) == 0


def answers(process, url):
    assert process.poll() is None, "the container has ended"
    try:
        return httpx.get(url).is_success
    except httpx.HTTPError:
        return False


def first_process(buildah_process):
    """The container's command, below buildah's own helpers. `docker stop` signals this one."""
    pid = buildah_process.pid
    while "python" not in Path(f"/proc/{pid}/exe").readlink().name:
        [pid] = children(pid)
    return pid


def users_of(pid):
    uids = re.search(r"^Uid:(.*)$", Path(f"/proc/{pid}/status").read_text(), re.M)[1]
    return set(map(int, uids.split())).union(*map(users_of, children(pid)))


def maintainer(container, url):
    return Api(url, container.run("benchcatalog", "create_token", "tester").strip())


def test_the_site_analyses_an_upload_as_its_own_user_and_keeps_it(buildah, site_image, volume):
    with serving(buildah, site_image, volume) as (container, url, pid):
        api = maintainer(container, url)
        drive = api.add_drive()
        run_id = api.upload(drive, {LOG_NAME: cliff_log()}).raise_for_status().json()["id"]
        analysed = api.run_in(run_id, "done", "failed")
        assert (analysed["state"], analysed["validity"]["ranked"]) == ("done", True)
        curve = analysed["measurements"][0]["curve"]
        assert curve["sustained_bytes_per_second"] == pytest.approx(50 * MB, rel=0.01)

        with httpx.Client(base_url=url, timeout=60) as reader:
            assert "<svg" in reader.get(f"/drives/{drive}/").text
            picture = reader.get(f"/drives/{drive}/charts/write-cliff.png")
            assert picture.content.startswith(b"\x89PNG")
            assert reader.get("/static/site.css").is_success

        assert users_of(pid) == {SITE_UID}
        assert run("find", container.root, "-uid", SITE_UID, "-type", "f") == ""
    assert {path.stat().st_uid for path in volume.rglob("*")} == {SITE_UID}

    with serving(buildah, site_image, volume) as (_, url, _):
        kept = httpx.get(f"{url}/api/v1/runs/{run_id}/").json()
        assert kept["measurements"][0]["curve"] == curve
        assert httpx.get(kept["files"][0]["url"]).content == cliff_log()


def test_the_test_host_has_its_programs(buildah, host_image, tmp_path):
    with (
        loop_device(disk_image(tmp_path / "disk")) as loop,
        buildah.container_with_disk(host_image, loop) as container,
    ):
        assert "--config" in container.run("benchcatalog", "worker", "--help")
        listing = container.run("benchcatalog", "list_devices", loop.path)
        [offered] = tomllib.loads(listing)["devices"]
        assert (offered["path"], offered["identity"]) == (str(loop.path), loop.identity)
        job = ["--name=read", "--readonly", f"--filename={loop.path}", "--ioengine=libaio"]
        report = json.loads(container.run("fio", *job, "--direct=1", "--output-format=json"))
        assert report["jobs"][0]["read"]["io_bytes"] == loop.size_bytes
        for optional in ("smartctl", "lspci"):
            container.run(optional, "--version")


@contextmanager
def working(buildah, image, loop, log, **access):
    """The test host's own command, with a config that lets it erase `loop`."""
    command = buildah.config(image)["Cmd"]
    with buildah.container_with_disk(image, loop) as container:
        config = container.root / command[-1].lstrip("/")
        config.parent.mkdir()
        config.write_text(config_text([loop.config()], **access))
        with container.started(command, log):
            yield container


def test_the_two_images_measure_a_disk_over_postgresql_and_redis(
    buildah, site_image, host_image, volume, tmp_path
):
    with ExitStack() as stack:
        enter = stack.enter_context
        postgres = enter(PostgresServer(enter(open_folder()) / "postgres"))
        redis = enter(RedisServer(tmp_path / "redis", documented_acl("bench1", "secret")))
        loop = enter(loop_device(disk_image(tmp_path / "disk")))
        services = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        site, url, _ = enter(serving(buildah, site_image, volume, **services))
        api = maintainer(site, url)
        access = {"server": url, "broker": redis.url_for("bench1", "secret")}
        access["token"] = api.post("hosts/", name="bench1")["token"]
        host = enter(working(buildah, host_image, loop, tmp_path / "worker.log", **access))
        wait_for(lambda: api.get("hosts/bench1/")["devices"], "the worker's first report")

        before, drive = loop.checksum(), api.add_drive("Loop", loop.size_bytes)
        order = {"device": "bay1", "drive": drive, "workload": "sustained-write", "rest_seconds": 0}
        run_id = api.post("hosts/bench1/runs/", **order, confirm_erase=loop.identity)["id"]
        measured = api.run_in(run_id, "done", "failed")
        assert (measured["state"], measured["trimmed"]) == ("done", True), measured["error"]
        assert measured["measurements"][0]["write"]["bytes"] == loop.size_bytes
        assert loop.checksum() != before
        assert any((host.root / WORKERS_VOLUME).iterdir())
        with postgres.connect() as database:
            assert database.execute("SELECT id FROM runs_run").fetchall() == [(run_id,)]
