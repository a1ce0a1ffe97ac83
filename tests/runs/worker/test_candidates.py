"""What `measure` says of a disk before it asks."""

from dataclasses import replace
from pathlib import Path

import pytest

from runs.worker.check.report import plain_console
from runs.worker.devices.disks import Disk
from runs.worker.errors import Refusal
from runs.worker.measure.candidates import Candidate, candidate_at, check_still_there
from runs.worker.measure.report import print_candidates


def test_the_list_says_why_but_gives_no_command_that_erases(capsys):
    disk = Disk(Path("/dev/sdx"), "disk", 10**9, model="Testco [b]One\x1b", serial="S3R14L")
    refusal = Refusal("The device holds data.", remedy="sudo wipefs --all /dev/sdx")
    print_candidates(plain_console(stderr=False), [Candidate(disk, refusal=refusal)])
    assert capsys.readouterr().out.splitlines() == [
        "/dev/sdx: Testco [b]One?, 1 GB, no TRIM, identity S3R14L",
        "  May not be erased. The device holds data.",
    ]


@pytest.mark.slow
def test_a_medium_that_is_changed_during_the_question_is_refused(loop):
    described = candidate_at(loop.path, erase=True, smartctl=False)
    check_still_there(described)
    with pytest.raises(Refusal, match="unplugged or changed"):
        check_still_there(replace(described, insertion="of an earlier medium"))
