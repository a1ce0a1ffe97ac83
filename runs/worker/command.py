"""`benchcatalog worker`: a test host's Celery worker."""

import argparse
import fcntl
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from celery import Celery
from celery.worker import state as celery_state
from kombu import Queue

from runs.worker.benchmark.progress import repeating
from runs.worker.benchmark.runner import Stopped
from runs.worker.client.broker import REFUSALS, PlainRefusals, check_broker
from runs.worker.client.host import Host
from runs.worker.client.site import SiteError
from runs.worker.config import ConfigError, load_config
from runs.worker.protocol import TASK_NAME, celery_settings, queue_name

logger = logging.getLogger(__name__)

REPORT_SECONDS = 30
RESEND_SECONDS = 10
REFUSED_RETRY_SECONDS = 5


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="benchcatalog worker", description="Run the benchmarks queued for this test host."
    )
    parser.add_argument("--config", metavar="FILE", type=Path, required=True, help="a TOML file")
    arguments = parser.parse_args(argv)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.root.handlers[0].addFilter(PlainRefusals())
    logging.getLogger("runs.worker").setLevel(logging.INFO)
    try:
        if sys.platform != "linux":
            raise ConfigError("a test host must run Linux")
        config = load_config(arguments.config)
        with _sole_use_of(config.state_dir), suppress(Stopped):
            return _serve(Host(config))
    except (ConfigError, SiteError) as error:
        print(f"benchcatalog worker: {error}", file=sys.stderr)
        return 1
    return 0


@contextmanager
def _sole_use_of(state_dir: Path) -> Iterator[None]:
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state_dir / "lock").open("w")
    except OSError as error:
        raise ConfigError(f"state_dir {state_dir}: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ConfigError(f"another worker is using {state_dir}") from error
        yield


def _serve(host: Host) -> int:
    def stop(*_: object) -> None:
        host.stopping = True
        celery_state.should_stop = os.EX_OK  # type: ignore[assignment]

    def report() -> None:
        host.readiness.update(check_broker(host.config.broker, queue))
        host.report()

    # Celery's own handlers would wait hours for a running benchmark to finish.
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    host.recover()
    host.readiness.update(check_broker(host.config.broker))
    queue = queue_name(host.register())
    with (
        repeating(report, REPORT_SECONDS, wait_first=True),
        repeating(host.send_results, RESEND_SECONDS),
    ):
        _wait_while_refused(host, queue)
        logger.info("Taking runs from the queue %s.", queue)
        return _consume(host, queue)


def _wait_while_refused(host: Host, queue: str) -> None:
    """The worker stays up, so that its results are sent and the site can say what is wrong."""
    said = ""
    while True:
        readiness = check_broker(host.config.broker, queue)
        problem = readiness["broker_problem"]
        is_news = problem != host.readiness["broker_problem"]
        host.readiness.update(readiness)
        if is_news:
            host.report()
        if problem not in REFUSALS:
            return
        if problem != said:
            said = problem
            logger.error(
                "This worker can take no runs. %s Correct broker in its config and restart it, or "
                "give Redis a user with that password and the rights ~%s +ping +brpop.",
                problem,
                queue,
            )
        retry_at = time.monotonic() + REFUSED_RETRY_SECONDS
        while time.monotonic() < retry_at:
            if host.stopping:
                raise Stopped("the worker is stopping")
            time.sleep(0.1)


def _consume(host: Host, queue: str) -> int:
    app = Celery("benchcatalog-worker")
    app.conf.update(celery_settings(host.config.broker))
    # Declaring a queue writes to keys that a host's Redis ACL does not cover.
    app.conf.update(task_queues=[Queue(queue, no_declare=True)], task_default_queue=queue)

    @app.task(name=TASK_NAME)
    def run_benchmark(run_id: object) -> None:
        host.run_benchmark(run_id)

    # The solo pool runs the task in this process: one run at a time, and no child to orphan.
    worker = app.WorkController(
        pool_cls="solo",
        concurrency=1,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    worker.start()
    return int(worker.exitcode or 0)
