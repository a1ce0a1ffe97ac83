from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drives.units import GB, MB, TB
from runs.fio.warnings import WarningCode
from runs.worker.check.plan import parse_size, sized_plan
from runs.worker.check.report import plain_console, print_plan
from runs.worker.check.stopping import cliff_has_lasted
from runs.worker.devices.storage import Drive, Storage
from runs.worker.errors import Refusal
from tests.logs import steps

SSD = Storage("ext4", [Drive("sda", "Testco One", TB, "sata")])


def plan(free_bytes, asked_bytes=None, storage=SSD, total_bytes=TB):
    return sized_plan(Path(), storage, asked_bytes, free_bytes=free_bytes, total_bytes=total_bytes)


@pytest.mark.parametrize("text", ["1.5GB", "1.5 gb", "1,5 GB", "1500M", " 1.5G ", "1500000000"])
def test_sizes_as_people_type_them(text):
    assert parse_size(text) == 1500 * MB


def test_a_virtual_disk_gets_a_small_default_and_a_word_on_its_host(capsys):
    virtual = plan(TB, storage=Storage("ext4", SSD.drives, doubts=[WarningCode.VIRTUAL_DISK]))
    assert virtual.size_bytes == 20 * GB
    print_plan(plain_console(stderr=False), virtual, files_at_risk=False)
    assert "its host has that much room" in capsys.readouterr().out


@pytest.mark.parametrize("at_risk", [True, False])
def test_the_plan_says_what_a_fake_does_to_its_files(capsys, at_risk):
    print_plan(plain_console(stderr=False), plan(TB), files_at_risk=at_risk)
    assert ("the test can destroy them" in capsys.readouterr().out) is at_risk


def test_binary_sizes():
    assert parse_size("2GiB") == parse_size("2Gi") == 2**31


@pytest.mark.parametrize("text", ["8", "", "1,500 MB", "-1GB", "0GB", "1MB", "lots", "1e9", "50%"])
def test_an_unclear_or_tiny_size_is_named(text):
    with pytest.raises(ValueError, match=f"^'{text}' is"):
        parse_size(text)


def test_the_default_outlasts_a_cache_of_a_third_and_leaves_half():
    assert plan(600 * GB).size_bytes == 300 * GB
    assert plan(8 * TB, total_bytes=8 * TB).size_bytes == 500 * GB
    hard_drive = Storage("ext4", [Drive("sda", "Testco Two", TB, "sata", is_hard_drive=True)])
    assert plan(600 * GB, storage=hard_drive).size_bytes == 100 * GB
    assert plan(600 * GB, storage=Storage("vfat")).size_bytes == 300 * GB


def test_a_nearly_full_drive_is_refused():
    with pytest.raises(Refusal, match="9 GB is free, and 10 GB must stay so"):
        plan(9 * GB)


@given(st.integers(11 * GB, 100 * TB))
def test_the_size_that_a_refusal_suggests_is_accepted(free_bytes):
    with pytest.raises(Refusal) as refusal:
        plan(free_bytes, free_bytes)
    suggested = str(refusal.value).split("--size ")[1].split()[0]
    assert plan(free_bytes, parse_size(suggested)).size_bytes > 0.8 * (free_bytes - 10 * GB)


def stops_at_seconds(*stretches):
    """For stretches of (seconds, MB/s), sampled twice a second."""
    speeds = steps(*((2 * seconds, speed) for seconds, speed in stretches), noise=0.03)
    curve = [((index + 1) / 2, round(speed * MB)) for index, speed in enumerate(speeds)]
    ends = range(0, len(curve), 10)
    return next((end / 2 for end in ends if cliff_has_lasted(curve[:end])), None)


def test_the_write_stops_once_a_cliff_has_lasted_30_seconds_and_as_long_as_the_cache():
    assert stops_at_seconds((8, 500), (100, 100)) == 40
    assert stops_at_seconds((61, 500), (100, 100)) == 125


def test_an_erratic_drive_is_given_longer():
    assert stops_at_seconds((8, 500), *[(20, 100), (15, 20), (25, 60), (9, 0)] * 3) > 60


@pytest.mark.parametrize(
    "stretches",
    [
        [(100, 500)],
        [(10, 500), (20, 50), (70, 500)],
        [(10, 500), (90, 350)],
        [(10, 500), (80, 0)],
        [(60, 0)],
    ],
    ids=["steady", "dip", "shallow", "frozen", "dead"],
)
def test_the_write_goes_on(stretches):
    assert stops_at_seconds(*stretches) is None
