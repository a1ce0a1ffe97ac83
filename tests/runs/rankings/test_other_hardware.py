"""Figures that are not those of the empty drive, although no warning of fio's says so."""

import pytest

from tests.catalog import make_drive, make_run, standing
from tests.invented_reports import sweep, verify
from tests.logs import LOG_NAME, bandwidth_log, cliff_log, codes, json_job, json_report, steps

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("conditions", "replaces"),
    [
        ({"controller": "HP Smart Array P420i"}, False),
        ({"controller": "LSI MegaRAID 9361"}, False),
        ({"controller": "PERC H730 in HBA mode"}, True),
        ({"controller": "AHCI, no RAID"}, True),
        ({"controller": "LSI MegaRAID 9361", "behind_raid": False}, True),
    ],
    ids=str,
)
def test_a_controllers_name_can_tell_that_it_is_a_raid(conditions, replaces):
    drive = make_drive()
    earlier = make_run(drive)
    later = make_run(drive, {LOG_NAME: cliff_log(slow=52)}, **conditions)
    assert standing(drive).run == (later if replaces else earlier)


@pytest.mark.parametrize(
    ("kind", "link_speed", "ranked"),
    [("ssd", "SATA 6 Gb/s", False), ("hdd", "", False), ("ssd", "", True)],
)
def test_a_drive_of_unknown_interface_can_be_too_fast_too(kind, link_speed, ranked):
    files = {LOG_NAME: bandwidth_log(steps((7, 3000)))}
    run = make_run(make_drive(kind=kind), files, link_speed=link_speed)
    assert codes(run.reasons) == (set() if ranked else {"too_fast"})


@pytest.mark.parametrize(
    ("filename", "counts"),
    [
        *((name, False) for name in ("/dev/shm/a/f", "/dev/null", "/dev/ram0", "/dev/nullb1")),
        *((name, True) for name in ("/dev/sdb", "null", "/mnt/dev/shm/f")),
    ],
)
def test_memory_is_no_drive(filename, counts):
    drive = make_drive()
    make_run(drive, sweep("randread", depths=[1], filename=filename))
    assert bool(standing(drive).results) is counts


@pytest.mark.parametrize("bad_blocks", [0, 750])
def test_a_verify_of_a_larger_disk_neither_passes_nor_fails_the_drive(bad_blocks):
    drive = make_drive()
    run = make_run(drive, verify(200_000, bad_blocks))
    assert "wrong_drive" in codes(run.reasons)
    assert (standing(drive).results, standing(drive).failed_units) == ({}, [])


@pytest.mark.parametrize(
    ("stretches", "ranked"),
    [
        ([(40, 500), (400, 100)], False),
        ([(10, 500), (75, 200), (400, 100)], False),
        ([(10, 500), (550, 100)], True),
        ([(600, 100)], True),
    ],
)
def test_later_passes_on_the_full_drive_must_not_change_the_speed(stretches, ranked):
    seconds = sum(count for count, _ in stretches)
    entry = json_job(mb=60_000, seconds=seconds, time_based="1", write_bw_log="w")
    files = {"w.json": json_report(entry), "w_bw.1.log": bandwidth_log(steps(*stretches))}
    assert codes(make_run(make_drive(), files).reasons) == (set() if ranked else {"later_passes"})
