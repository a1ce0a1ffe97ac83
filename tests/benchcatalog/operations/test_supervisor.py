"""Each case runs in a Python of its own, as a fork needs a parent with one thread."""

import subprocess
import sys

import pytest

OPENING = """
import os, pathlib, sys, time
from benchcatalog.operations import supervisor
from benchcatalog.operations.supervisor import Child, start_process, stop_requests, supervise
"""


def printed_by(*lines):
    command = [sys.executable, "-c", OPENING + "\n".join(lines)]
    return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout


def test_a_child_that_is_stopped_at_once_does_not_use_its_parents_handler():
    printed = printed_by(
        "stop_requests(); child = start_process('test', lambda: time.sleep(20))",
        "child.terminate(); child.join(); print(child.exitcode)",
    )
    assert printed == "-15\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_ps_shows_a_child_under_its_name():
    show = "print(pathlib.Path('/proc/self/comm').read_text(), end='')"
    assert printed_by(f"start_process('analyser', lambda: {show}).join()") == "analyser\n"


@pytest.mark.parametrize("work", ["sys.exit(1)", "1 / 0"])
def test_a_child_that_cannot_start_is_named(work):
    child = f"Child('web server', lambda: {work})"
    assert printed_by(f"print(supervise([{child}], stop_requests(), int))") == "web server\n"


def test_a_program_that_will_not_stop_is_killed(tmp_path):
    deaf = ["sh", "-c", f"trap '' TERM; touch {tmp_path}/deaf; sleep 60"]
    ready = f"lambda: os.path.exists('{tmp_path}/deaf')"
    printed = printed_by(
        "supervisor.STOP_SECONDS = 0.1; stop = stop_requests()",
        f"child = Child('worker', lambda: os.execvp('sh', {deaf}), is_ready={ready})",
        "supervise([child], stop, stop.set); child.process.join(); print(child.process.exitcode)",
    )
    assert printed == "Stopping…\n-9\n"
