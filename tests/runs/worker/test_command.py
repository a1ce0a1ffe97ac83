"""The real worker process, on a real broker."""

import subprocess
from contextlib import ExitStack

import pytest
import redis
from celery import Celery

from runs.worker.devices import safety
from runs.worker.errors import Refusal
from runs.worker.protocol import TASK_NAME, celery_settings, queue_name
from tests.programs import free_port, require, wait_for
from tests.rig.loops import MIB, run
from tests.rig.paced import Pace, paced_disk
from tests.rig.redis import RedisServer, documented_acl
from tests.rig.worker import WorkerProcess, is_running
from tests.runs.worker.mock_site import HOST_NAME, TOKEN

pytestmark = pytest.mark.slow
# So many points of the live curve span several windows of fio's log, which begins empty.
LOGGED_POINTS = 10


def enqueue(broker_url, *arguments, task=TASK_NAME):
    with Celery(set_as_current=False) as app:
        app.conf.update(celery_settings(broker_url))
        with app.connection_for_write() as connection:
            app.send_task(task, arguments, queue=queue_name(HOST_NAME), connection=connection)


@pytest.fixture
def broker(tmp_path):
    with RedisServer(tmp_path / "redis", documented_acl(HOST_NAME, "secret")) as server:
        yield server


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return {"name": "scratch", "directory": str(tmp_path / "scratch"), "size": "16 MiB"}


@pytest.fixture
def start_worker(site, broker, scratch, tmp_path):
    """Unless told otherwise, every worker here is confined by the manual's ACL."""
    require("fio", "fio")
    with ExitStack() as stack:

        def start_worker(*devices, url=None):
            worker = WorkerProcess(
                tmp_path / "worker",
                server=site.url,
                token=TOKEN,
                broker=url or broker.url_for(HOST_NAME, "secret"),
                devices=[scratch, *devices],
            )
            return stack.enter_context(worker)

        yield start_worker


@pytest.fixture
def start_long_run(site, broker):
    def start_long_run(device="scratch", loop=None, seconds=600, points=2):
        run_id = site.add_run("sequential-read", device, loop, duration_seconds=seconds)
        enqueue(broker.url, run_id)
        site.wait_for_curve(run_id, points)
        return run_id

    return start_long_run


def test_eight_copies_of_a_message_run_fio_once(site, broker, start_worker):
    worker = start_worker()
    enqueue(broker.url, "../report")
    enqueue(broker.url, 1, 2)
    enqueue(broker.url, 1, task="no.such.task")
    run_id = site.add_run("sustained-write", "scratch")
    for _ in range(8):
        enqueue(broker.url, run_id)
    wait_for(lambda: len(site.claims[run_id]) == 8, "all copies to be tried")
    assert site.result(run_id).outcome == "done"
    assert worker.log.count("sustained-write on scratch") == 1
    assert worker.stop() == 0
    assert redis.Redis.from_url(broker.url).acl_log() == []


def test_the_acl_confines_a_host_to_taking_from_its_own_queue(broker):
    client = redis.Redis.from_url(broker.url_for(HOST_NAME, "secret"))
    enqueue(broker.url, 1)
    assert client.brpop("host.bench1", timeout=1)
    for command in (
        "BRPOP host.bench2 1",
        "BRPOP celery 1",
        "LPUSH host.bench1 x",
        "LPUSH celery x",
        "PUBLISH channel x",
        "KEYS *",
        "FLUSHALL",
    ):
        with pytest.raises(redis.exceptions.NoPermissionError):
            client.execute_command(*command.split())


def test_cancel_keeps_partial_logs_and_frees_the_disk(site, loop, start_worker, start_long_run):
    worker = start_worker(loop.config())
    run_id = start_long_run("bay1", loop, points=LOGGED_POINTS)
    with pytest.raises(Refusal, match="in use"), safety.opened(loop.path, exclusive=True):
        pass
    site.cancelled.add(run_id)
    result = site.result(run_id)
    assert (result.outcome, result.error) == ("cancelled", "A maintainer cancelled the run.")
    assert "terminating on signal" in result.files["sequential-read.json"]
    assert result.files["sequential-read_bw.1.log"]
    assert worker.fio_pids() == []
    with safety.opened(loop.path, exclusive=True):
        pass


def test_sigterm_stops_fio_and_sends_the_partial_logs(site, start_worker, start_long_run):
    worker = start_worker()
    run_id = start_long_run(points=LOGGED_POINTS)
    assert worker.stop() == 0
    result = site.results[run_id]
    assert (result.outcome, result.error) == ("cancelled", "The worker was stopped.")
    assert result.files["sequential-read_bw.1.log"]
    assert worker.fio_pids() == []


def test_sigkill_leaves_no_fio_and_no_test_file(site, start_worker, start_long_run, tmp_path):
    worker = start_worker()
    run_id = start_long_run()
    [fio_pid] = worker.fio_pids()
    worker.kill()
    wait_for(lambda: not is_running(fio_pid), "fio to die", seconds=10)
    wait_for(lambda: not any((tmp_path / "scratch").iterdir()), "its test file to go")
    worker.start()
    assert site.reports[-1]["busy_run_ids"] == []
    assert len(site.claims[run_id]) == 1 and not site.results


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_reads_after_a_fill_that_was_cut_off_are_of_an_unfilled_disk(
    site, broker, start_worker, tmp_path, ending
):
    def start(workload):
        run_id = site.add_run(workload, "bay1", loop)
        enqueue(broker.url, run_id)
        return run_id

    pace = Pace(64 * MIB, 0, sustained_bytes_per_second=4e6)
    with paced_disk(tmp_path / "paced", pace) as loop:
        worker = start_worker(loop.config())
        start("sustained-write")
        fio_pids = wait_for(worker.fio_pids, "fio to start")
        getattr(worker, ending)()
        wait_for(lambda: not any(map(is_running, fio_pids)), "fio to die")
        worker.start()
        assert site.result(start("sequential-read")).conditions["filled_first"] is False


def test_a_result_outlasts_the_site_redis_and_the_worker(
    site, broker, start_worker, start_long_run
):
    worker = start_worker()
    run_id = start_long_run(seconds=3)
    site.stop()
    broker.kill()
    wait_for(lambda: "not sent yet" in worker.log, "the result to be spooled")
    assert worker.stop() == 0
    worker.start(wait=False)
    wait_for(lambda: "Waiting for the site" in worker.log, "the worker to try the site")
    site.start()
    assert site.result(run_id).outcome == "done"
    assert site.reports[-1]["busy_run_ids"] == [run_id]
    wait_for(lambda: not any((worker.state_dir / "spool").iterdir()), "the spool to empty")


def test_work_goes_on_after_redis_restarts_in_mid_run(site, broker, start_worker, start_long_run):
    start_worker()
    first = start_long_run(seconds=3)
    second = site.add_run("sustained-write", "scratch")
    enqueue(broker.url, second)
    broker.kill()
    broker.start()
    assert [site.result(run_id).outcome for run_id in (first, second)] == ["done", "done"]


def test_over_the_embedded_broker(site, start_worker, tmp_path):
    url = f"sqla+sqlite:///{tmp_path}/broker.sqlite3"
    enqueue(url, site.add_run("sustained-write", "scratch"))
    worker = start_worker(url=url)
    assert site.result(1).outcome == "done"
    assert worker.stop() == 0


def test_over_tls_only_with_a_trusted_certificate(site, start_worker, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    run("openssl", *request.split(), *names, "-keyout", key, "-out", certificate, package="openssl")
    tls = (f"tls-port {port}", f"tls-cert-file {certificate}", f"tls-key-file {key}")
    with RedisServer(tmp_path / "tls", *tls, "tls-auth-clients no") as server:
        enqueue(server.url, site.add_run("sustained-write", "scratch"))
        doubter = start_worker(url=f"rediss://127.0.0.1:{port}/0")
        wait_for(lambda: "certificate verify failed" in doubter.log, "the certificate's refusal")
        assert doubter.stop() == 0
        assert not site.claims
        start_worker(url=f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}")
        assert site.result(1).outcome == "done"


def test_a_second_worker_on_the_same_state_refuses_to_start(start_worker):
    second = subprocess.run(start_worker().command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    assert "another worker is using" in second.stderr


def test_a_bad_token_ends_the_worker(site, tmp_path):
    nowhere = f"redis://127.0.0.1:{free_port()}"
    worker = WorkerProcess(tmp_path, server=site.url, token="x", broker=nowhere, devices=[])
    ended = subprocess.run(worker.command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert "does not accept this host's token" in ended.stderr


@pytest.mark.parametrize(
    ("user", "password", "problem"),
    [(HOST_NAME, "hunter2", "user name or password"), ("bench2", "hunter2", "read its queue")],
)
def test_a_worker_that_redis_refuses_says_why_and_waits(
    site, broker, start_worker, user, password, problem
):
    admin = redis.Redis.from_url(broker.url)
    admin.execute_command("ACL", "SETUSER", *documented_acl("bench2", "hunter2").split()[1:])
    enqueue(broker.url, site.add_run("sustained-write", "scratch"))
    worker = start_worker(url=broker.url_for(user, password))
    assert problem in worker.log and problem in site.reports[-1]["readiness"]["broker_problem"]
    admin.execute_command("ACL", "SETUSER", user, f">{password}", f"~{queue_name(HOST_NAME)}")
    assert site.result(1).outcome == "done"
    assert site.reports[-1]["readiness"]["broker_problem"] == ""
    admin.execute_command("ACL", "SETUSER", user, "resetkeys")
    assert worker.process.wait(60) == 1
    assert "read its queue" in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log and password not in worker.log
