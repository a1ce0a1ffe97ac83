"""What reporting costs an idle disk."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from runs.worker.config import DiskConfig
from runs.worker.devices import disks
from runs.worker.devices.survey import Surveys, survey
from tests.rig.loops import loop_device, run

pytestmark = pytest.mark.slow


@pytest.fixture
def config(loop):
    return DiskConfig("bay1", loop.path, loop.identity, erase=True)


@pytest.fixture
def smartctl_calls(tmp_path, monkeypatch):
    """The loop device passes for a disk, so that it is asked about through smartctl."""
    calls = tmp_path / "calls"
    calls.touch()
    (tmp_path / "smartctl").write_text(f'#!/bin/sh\necho "$@" >> {calls}\n')
    (tmp_path / "smartctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    list_disks = disks.list_disks

    def as_disks(*nodes):
        serial = str(tmp_path / "SERIAL-0001.img")
        return [replace(each, type="disk", serial=serial) for each in list_disks(*nodes) if nodes]

    monkeypatch.setattr(disks, "list_disks", as_disks)
    return lambda: calls.read_text().splitlines()


def read_sectors(loop):
    return int(Path("/sys/block", loop.path.name, "stat").read_text().split()[2])


def test_an_unchanged_disk_is_left_asleep(loop, config, smartctl_calls):
    surveys = Surveys()
    first = surveys.report(config)
    before = read_sectors(loop)
    assert (first.problem, len(smartctl_calls())) == ("", 1)
    assert surveys.report(config) == first
    assert (read_sectors(loop), len(smartctl_calls())) == (before, 1)
    surveys.forget()
    surveys.report(config)
    assert read_sectors(loop) > before


def test_every_change_is_noticed(loop, config, tmp_path):
    surveys = Surveys()
    assert surveys.report(config).problem == ""
    with loop_device(loop.backing_file):
        assert "same identity" in surveys.report(config).problem
    loop.make_file_system()
    assert surveys.report(config).remedy == f"sudo wipefs --all {loop.path}"
    with loop.mounted(tmp_path / "mounted"):
        assert "in use" in surveys.report(config).problem
    assert "holds data" in surveys.report(config).problem
    run("wipefs", "--all", loop.path)
    assert surveys.report(config).problem == ""


def test_a_granted_permission_is_noticed(config, monkeypatch):
    surveys = Surveys()
    with monkeypatch.context() as not_root:
        not_root.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
        assert "may not write" in surveys.report(config).problem
    assert surveys.report(config).problem == ""


def test_advice_warns_of_a_path_that_does_not_name_the_drive(
    loop, config, smartctl_calls, tmp_path, monkeypatch
):
    list_disks = disks.list_disks
    monkeypatch.setattr(
        disks, "list_disks", lambda *nodes: [replace(d, serial="S1") for d in list_disks(*nodes)]
    )
    monkeypatch.setattr(disks, "BY_ID", tmp_path)
    config = replace(config, identity="S1")
    loop.make_file_system()
    assert "check with lsblk" in survey(config).problem
    (tmp_path / "usb-Dock_0000").symlink_to(loop.path)
    assert "check with lsblk" in survey(config).problem
    (tmp_path / "ata-Testco_S1").symlink_to(loop.path)
    report = survey(config)
    assert report.remedy.endswith("ata-Testco_S1")
    assert "check with lsblk" not in report.problem


def test_a_temperature_reading_wakes_no_drive(loop, run_on, smartctl_calls):
    run_on(loop.config(), "sequential-read", loop)
    [reading] = [call for call in smartctl_calls() if "--attributes" in call]
    assert "-n standby" in reading


def test_smartctl_can_be_turned_off(loop, config, run_on, smartctl_calls):
    assert Surveys().report(replace(config, smartctl=False)).problem == ""
    assert run_on(loop.config(smartctl=False), "sync-write", loop).outcome == "done"
    assert smartctl_calls() == []


def test_a_hosts_repeated_report_reads_nothing(loop, make_host):
    host = make_host(loop.config())
    host.report()
    before = read_sectors(loop)
    host.report()
    assert read_sectors(loop) == before
