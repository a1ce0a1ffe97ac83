"""Whole runs of `measure` and of a worker, on drives whose speeds are set."""

import json
import tarfile
from dataclasses import replace

import pytest

from tests.hardware import drives
from tests.hardware.drives import CLIFF, MB, STEADY
from tests.programs import wait_for
from tests.rig.loops import MIB, disk_image
from tests.rig.machine import HOST_ADDRESS, PATIENCE_SECONDS, Speed
from tests.rig.site import Site
from tests.rig.worker import config_text

pytestmark = pytest.mark.hardware
ENDED = ("done", "failed", "cancelled")


def measuring(machine, drive):
    options = f"--confirm-erase {drive.serial} --rest-seconds 0 --json"
    return f"benchcatalog measure {machine.node(drive)} {options}"


def assert_ranked_at(run, speed):
    assert run["validity"]["ranked"], run["validity"]
    [write] = run["measurements"]
    curve = write["curve"]
    assert curve["sustained_bytes_per_second"] == pytest.approx(speed.bytes_per_second, rel=0.2)
    if speed.burst_bytes_per_second:
        assert curve["cliff"]["at_bytes"] == pytest.approx(speed.cache_bytes, rel=0.3)
    else:
        assert not curve["cliff"]


@pytest.mark.in_ci
def test_measure_finds_the_cliff_of_an_nvme_drive_and_stores_it(machine):
    # Migrated outside, where that takes seconds and not minutes.
    catalog = Site(machine.exchange / "catalog").data_dir
    machine.run(f"cp -r {catalog} data && chown -R 1234:1234 data")
    machine.set_speed(drives.NVME, CLIFF)
    run = json.loads(machine.run(f"{measuring(machine, drives.NVME)} --price 20.85"))
    assert_ranked_at(run, CLIFF)
    assert (run["drive"], run["host"]) == ("qemu-nvme-ctrl-268mb", "emulated")
    assert (run["trimmed"], run["link_speed"]) == (True, "PCIe 2.5 GT/s x1")
    assert "nvme driver" in run["controller"]
    assert run["temperatures"]
    # QEMU's drive stays at 50 °C, and warns at 70.
    cliff = run["measurements"][0]["curve"]["cliff"]
    assert (cliff["cause"], cliff["celsius"]) == ("cache", 50)
    assert machine.run("find data ! -user 1234") == ""


@pytest.mark.parametrize(
    ("drive", "driver", "trimmed"),
    [(drives.SSD, "ahci", True), (drives.STICK, "xhci_hcd", False)],
    ids=["sata", "usb"],
)
def test_an_archive_of_measure_is_ranked_by_a_site(machine, site, drive, driver, trimmed):
    archive = machine.exchange / f"{drive.name}.tar.gz"
    machine.set_speed(drive, STEADY)
    own = json.loads(machine.run(f"{measuring(machine, drive)} --out {archive}"))
    assert_ranked_at(own, STEADY)
    with tarfile.open(archive) as tar:
        assert not any(drive.serial.encode() in tar.extractfile(each).read() for each in tar)
    api = site.api()
    slug = api.add_drive(f"Emulated {drive.name}", drive.size_bytes)
    run = api.run_in(api.upload(slug, {archive.name: archive.read_bytes()}).json()["id"], *ENDED)
    assert run["measurements"][0]["curve"] == own["measurements"][0]["curve"]
    assert (run["validity"]["ranked"], run["host"], run["trimmed"]) == (True, "emulated", trimmed)
    assert driver in run["controller"]


@pytest.mark.in_ci
def test_an_sd_card_is_verified_and_a_site_has_the_same_findings(machine, site):
    # It gets no set speed: QEMU holds up the whole machine while its card is slowed.
    card, archive = drives.CARD, machine.exchange / "card.zip"
    own = json.loads(machine.run(f"{measuring(machine, card)} --workload verify --out {archive}"))
    assert own["findings"]["verify"] == {"good_bytes": card.size_bytes, "bad_bytes": 0}
    api = site.api()
    slug = api.add_drive("Emulated card", card.size_bytes)
    run = api.run_in(api.upload(slug, {archive.name: archive.read_bytes()}).json()["id"], *ENDED)
    assert run["findings"] == own["findings"]
    assert "sdhci" in run["controller"]


def test_a_worker_ranks_an_nvme_drive_a_hard_drive_and_one_in_an_enclosure(machine, site, redis):
    speeds = {drives.NVME: CLIFF, drives.HDD: STEADY, drives.ENCLOSURE: STEADY}
    api, config = site.api(), machine.exchange / "worker.toml"
    devices = [
        {"name": each.name, "path": machine.node(each), "identity": each.serial, "erase": True}
        for each in speeds
    ]
    access = {
        "server": site.url.replace("127.0.0.1", HOST_ADDRESS),
        "broker": redis.url.replace("127.0.0.1", HOST_ADDRESS),
        "token": api.post("hosts/", name="guest")["token"],
    }
    config.write_text(config_text(devices, **access, state_dir="/run/worker"))
    machine.start(
        f"sh -c 'echo $$ >worker.pid; exec benchcatalog worker --config {config}'", "worker"
    )
    try:
        wait_for(lambda: api.get("hosts/guest/")["devices"], "the worker", PATIENCE_SECONDS, 1)
        for drive, speed in speeds.items():
            machine.set_speed(drive, speed)
            slug = api.add_drive(f"Emulated {drive.name}", drive.size_bytes)
            order = {"device": drive.name, "drive": slug, "confirm_erase": drive.serial}
            queued = api.post(
                "hosts/guest/runs/", **order, workload="sustained-write", rest_seconds=0
            )
            assert_ranked_at(api.run_in(queued["id"], *ENDED, seconds=PATIENCE_SECONDS), speed)
    finally:
        machine.run("kill $(cat worker.pid)")
        print(machine.finish("worker").stderr)


@pytest.mark.in_ci
def test_a_drive_put_in_the_place_of_a_pulled_one_is_left_alone(machine):
    # The worst case: as in one enclosure, it has the same serial number and size, and is blank.
    pulled, other = drives.PULLED, replace(drives.PULLED, name="other")
    disk_image(machine.image(other), other.size_bytes)
    before, archive = machine.checksum(other), machine.exchange / "pulled.zip"
    machine.set_speed(pulled, Speed(2 * MB))
    machine.start(f"{measuring(machine, pulled)} --out {archive}", "pulled")
    wait_for(lambda: machine.written_bytes(pulled) > 12 * MIB, "fio to write", PATIENCE_SECONDS)
    machine.unplug(pulled)
    machine.plug_in(other)
    ended = machine.finish("pulled")
    assert ended.returncode == 1
    assert "The drive was disconnected." in ended.stderr
    result = json.loads(ended.stdout)
    assert not result["validity"]["ranked"]
    assert result["measurements"][0]["write"]["bytes"] > 8 * MIB
    assert archive.exists()
    assert machine.node(other)
    assert machine.checksum(other) == before
