"""Reading a drive's heat, and recording it through a run."""

import json

import pytest

from runs.fio.records import Heat
from runs.fio.temperature_log import FILE_NAME, parse_temperature_log
from runs.worker.benchmark import thermometer
from runs.worker.benchmark.thermometer import Thermometer
from runs.worker.devices.sensors import Answer, kernel_sensor, parse_answer
from runs.workloads.definitions import WORKLOADS
from tests.logs import analyse
from tests.rig import smartctl
from tests.rig.loops import MIB
from tests.rig.paced import Pace, paced_disk

WRITE, READ = (WORKLOADS[name].jobs[0] for name in ("sustained-write", "sequential-read"))


def test_nvme_counters_are_read_from_smartctls_text():
    answer = parse_answer(json.dumps(smartctl.nvme_report(79, throttles=3, throttle_seconds=41)))
    assert answer == (Heat(79, 82, 0, 0, 3, 41, 0, 0), True)


def test_only_a_drive_that_need_not_drain_its_queue_is_harmless_to_ask():
    assert parse_answer('{"temperature": {"current": 41}}') == (Heat(41), False)
    assert not parse_answer(json.dumps(smartctl.nvme_report(50, bridge="sntjmicron"))).is_harmless


@pytest.mark.parametrize("output", ["", "{}", '{"temperature": {"current": 255}}'])
def test_no_temperature_is_no_answer(output):
    assert parse_answer(output) is None


@pytest.mark.parametrize("folder", ["device/hwmon1", "device/nvme0/hwmon1"])
def test_the_kernel_gives_an_nvme_drives_temperature(tmp_path, folder):
    assert kernel_sensor(tmp_path) is None
    (hwmon := tmp_path / folder).mkdir(parents=True)
    for name, text in {"name": "nvme", "temp1_input": "49850", "temp1_max": "81850"}.items():
        (hwmon / name).write_text(f"{text}\n")
    assert kernel_sensor(tmp_path)().heat == Heat(50, 82)


@pytest.mark.parametrize(
    ("job", "is_harmless", "seconds"),
    [(WRITE, True, [0, *range(2, 71, 2), 70]), (WRITE, False, [0, 60, 70]), (READ, True, [0, 60])],
)
def test_a_drive_is_asked_often_only_where_that_is_harmless(
    tmp_path, monkeypatch, job, is_harmless, seconds
):
    class Clock:
        now = 1000

        def monotonic(self):
            return self.now

    monkeypatch.setattr(thermometer, "time", clock := Clock())
    meter, log = Thermometer(lambda: Answer(Heat(40), is_harmless)), tmp_path / FILE_NAME
    with meter.recording(job, log):
        for _ in range(70):
            clock.now += 1
            meter._read_if_due()
        assert not log.exists()
    assert [each.seconds for each in parse_temperature_log(log.read_text())[job.name]] == seconds


def test_a_sensor_that_fails_is_not_waited_for_again_and_fails_no_job(tmp_path):
    calls = []

    def sensor():
        calls.append(1)
        raise ValueError

    meter = Thermometer(sensor)
    for _ in range(2):
        with meter.recording(WRITE, tmp_path / FILE_NAME):
            pass
    assert (len(calls), list(tmp_path.iterdir())) == (1, [])


@pytest.mark.slow
def test_a_workers_files_show_that_a_drive_overheated(run_on, tmp_path, monkeypatch):
    pace = Pace(240 * MIB, 160 * MIB, burst_bytes_per_second=40e6, sustained_bytes_per_second=8e6)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with paced_disk(tmp_path / "paced", pace) as loop:
        hot = smartctl.nvme_report(79, throttles=1, throttle_seconds=1)
        reports = [(0, smartctl.nvme_report(45)), (pace.cache_bytes - 48 * MIB, hot)]
        smartctl.install(tmp_path, loop.path.name, reports)
        result = run_on(loop.config(), "sustained-write", loop)
    [figures] = analyse({name: text.encode() for name, text in result.files.items()})
    cliff = figures["curve"]["cliff"]
    assert (cliff["cause"], cliff["at_bytes"], cliff["celsius"]) == ("heat", None, 79)
    assert {celsius for _, celsius in result.conditions["temperatures"]} == {45, 79}
