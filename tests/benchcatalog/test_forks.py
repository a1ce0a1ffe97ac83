"""Each case runs in a Python of its own, as a fork needs a parent with one thread."""

import subprocess
import sys

import pytest

OPENING = """
import pathlib, sys, time
from benchcatalog.serving.forks import Fork
from benchcatalog.serving.supervisor import ForkedChild, stop_requests, supervise
"""


def printed_by(program):
    command = [sys.executable, "-c", OPENING + program]
    return subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout


@pytest.mark.parametrize(("work", "status"), [("None", 0), ("sys.exit(3)", 3), ("1 / 0", 1)])
def test_a_fork_ends_with_its_status_and_repeats_nothing_of_its_parent(work, status):
    program = f"print('before'); print(Fork('test', lambda: {work}).wait())"
    assert printed_by(program) == f"before\n{status}\n"


def test_a_fork_that_is_stopped_at_once_does_not_use_its_parents_handler():
    program = "stop_requests(); fork = Fork('test', lambda: time.sleep(20)); fork.terminate()"
    assert printed_by(f"{program}; print(fork.wait(10))") == "-15\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_ps_shows_a_fork_under_its_title():
    show = "print(pathlib.Path('/proc/self/cmdline').read_text().rstrip(chr(0)))"
    assert printed_by(f"Fork('analyser', lambda: {show}).wait()") == "benchcatalog analyser\n"


def test_a_fork_that_cannot_start_is_named():
    child = "ForkedChild('web server', title='test', work=lambda: sys.exit(1))"
    assert printed_by(f"print(supervise([{child}], stop_requests(), int))") == "web server\n"
