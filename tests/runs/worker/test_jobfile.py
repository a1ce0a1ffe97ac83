"""The options that fio is given, for hosts and drives that the tests do not have."""

import subprocess
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest

from runs.worker.benchmark import tuning
from runs.worker.benchmark.jobfile import STAMPED_BYTES, job_text, stamp_place
from runs.worker.benchmark.tuning import HEADER_BYTES, Tuning
from runs.worker.devices.scratch import Target
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import MIB
from tests.programs import require

[FILL] = WORKLOADS["sustained-write"].jobs
GB, TB = 10**9, 10**12
PCI = Path("/sys/devices/pci0000:00")
NVME = PCI / "0000:00:1d.0/0000:03:00.0/nvme/nvme0/nvme0n1"
SATA = PCI / "0000:00:17.0/ata1/host0/target0:0:0/0:0:0:0/block/sda"
USB = PCI / "0000:00:14.0/usb2/2-1/2-1:1.0/host4/target4:0:0/4:0:0:0/block/sdb"
CARD = Path("/sys/devices/platform/emmc2bus/fe340000.mmc/mmc_host/mmc0/mmc0:aaaa/block/mmcblk0")
VOLUME = Path("/sys/devices/virtual/block/dm-0")


@pytest.fixture
def options_on(monkeypatch):
    def options_on(sysfs, link="", *, job=FILL, size_bytes=TB, refill=6e9, memory_bytes=16 * GB):
        monkeypatch.setattr(tuning, "refill_bytes_per_second", lambda: refill)
        monkeypatch.setattr(tuning, "memory_bytes", lambda: memory_bytes)
        text = job_text(job, Target(3, size_bytes), tuning.tune(sysfs, link, writes=True))
        return dict(line.split("=") for line in text.splitlines()[1:])

    return options_on


@pytest.mark.parametrize(
    "sysfs, link, refill, refills",
    [
        (SATA, "6 Gb/s", 6e9, True),
        (SATA, "", 6e9, True),
        (SATA, "6 Gb/s", 0.7e9, False),
        (USB, "USB 480 Mb/s", 0.7e9, True),
        (NVME, "PCIe 16 GT/s x4", 6e9, False),
        (NVME, "PCIe 16 GT/s x4", 32e9, True),
        (NVME, "PCIe 32 GT/s x4", 32e9, False),
        (NVME, "PCIe 5 GT/s x1", 6e9, True),
        (VOLUME, "", 6e9, False),
    ],
)
def test_buffers_are_refilled_only_well_ahead_of_the_link(options_on, sysfs, link, refill, refills):
    options = options_on(sysfs, link, refill=refill)
    buffers = options["refill_buffers"], options.get("scramble_buffers")
    assert buffers == (("1", None) if refills else ("0", "1"))


def test_small_blocks_are_always_refilled(options_on):
    job = WORKLOADS["random-write"].jobs[0]
    assert options_on(NVME, "PCIe 32 GT/s x4", job=job)["refill_buffers"] == "1"


@pytest.mark.slow
def test_the_host_is_timed_without_leaving_a_file(tmp_path, monkeypatch):
    require("fio", "fio")
    monkeypatch.chdir(tmp_path)
    assert 1e7 < tuning.refill_bytes_per_second.__wrapped__() < 1e12
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("size_bytes", [120 * GB, 8 * TB])
def test_histograms_stay_few_however_large_the_drive(options_on, size_bytes):
    options = options_on(SATA, size_bytes=size_bytes)
    assert size_bytes / 100e6 / (int(options["log_hist_msec"]) / 1000) <= 4000
    assert options["log_avg_msec"] == "250"
    assert "runtime" not in options


@pytest.mark.parametrize("sysfs", [USB, CARD])
@pytest.mark.parametrize("size_bytes", [128 * GB, 2 * TB])
def test_a_slow_cards_logs_fit_a_small_host(options_on, sysfs, size_bytes):
    options = options_on(sysfs, size_bytes=size_bytes, memory_bytes=GB)
    msec = 1000 * size_bytes / 4e6
    held = 14_700 * msec / int(options["log_hist_msec"]) + 200 * msec / int(options["log_avg_msec"])
    assert held <= GB / 8


@pytest.mark.parametrize("size_bytes, msec", [(2 * GB, "100"), (TB, "250")])
def test_a_short_part_is_logged_finely(options_on, size_bytes, msec):
    job = WORKLOADS["cache-by-fill"].jobs[-1]
    assert options_on(SATA, job=job, size_bytes=size_bytes)["log_avg_msec"] == msec


@pytest.mark.slow
@pytest.mark.parametrize("size_bytes", [TB, 12 * TB])
def test_random_offsets_seek_a_third_of_the_disk(tmp_path, size_bytes):
    text = job_text(WORKLOADS["random-read"].jobs[0], Target(99, size_bytes))
    text += "ioengine=null\ndirect=0\ntime_based=0\nnumber_ios=20000\nwrite_iolog=offsets\n"
    (tmp_path / "job.fio").write_text(text)
    subprocess.run([require("fio", "fio"), "job.fio"], cwd=tmp_path, check=True)
    rows = [line.split() for line in (tmp_path / "offsets").read_text().splitlines()]
    offsets = [int(row[-2]) for row in rows if "read" in row]
    seeks = [abs(after - before) / size_bytes for before, after in pairwise(offsets)]
    assert fmean(seeks) == pytest.approx(1 / 3, abs=0.015)


def test_every_stamp_is_at_a_place_that_fio_accepts():
    # fio 3.33 wants a verify_offset of at least its header's 40 bytes.
    for offset_bytes in range(HEADER_BYTES, MIB, HEADER_BYTES):
        place = stamp_place(Tuning(header_offset_bytes=offset_bytes))
        assert 40 <= place.start < place.stop <= STAMPED_BYTES
