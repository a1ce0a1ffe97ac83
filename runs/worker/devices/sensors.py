"""A drive's temperature and throttling counters, from smartctl or from the kernel."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from runs.fio.records import Heat
from runs.fio.temperature_log import is_plausible
from runs.worker.devices.smart import parse_smartctl
from runs.worker.devices.system import read_attribute, run_tool

# An NVMe disk's device is its controller or, with multipath, a subsystem that links to it.
HWMON_PATTERNS = ("device/hwmon*", "device/nvme*/hwmon*", "device/device/hwmon/hwmon*")


class Answer(NamedTuple):
    heat: Heat
    # NVMe answers on a queue of its own. SATA drives and USB bridges first drain their writes.
    is_harmless: bool


Sensor = Callable[[], Answer | None]


def smartctl_sensor(node: Path) -> Sensor:
    """It gives None for a drive that is asleep, which is left so."""
    arguments = ("--json=o", "--capabilities", "--attributes", "-n", "standby", str(node))
    return lambda: parse_answer(run_tool("smartctl", *arguments).stdout)


def parse_answer(output: str) -> Answer | None:
    celsius = parse_smartctl(output).celsius
    if celsius is None or not is_plausible(celsius):
        return None
    report = json.loads(output)
    if not (log := report.get("nvme_smart_health_information_log")):
        return Answer(Heat(celsius), is_harmless=False)
    # smartctl names the types of USB bridges to NVMe sntasmedia, sntjmicron and so on.
    is_bridged = report.get("device", {}).get("type", "").startswith("snt")
    return Answer(_nvme_heat(celsius, log, report), is_harmless=not is_bridged)


def _nvme_heat(celsius: float, log: dict[str, Any], report: dict[str, Any]) -> Heat:
    """The thermal management counters are only in smartctl's text, which `--json=o` includes."""
    text = "\n".join(report.get("smartctl", {}).get("output", []))

    def printed(label: str) -> int:
        """A line is left out while its number is 0."""
        found = re.search(rf"^{re.escape(label)}: +(\d+)", text, re.MULTILINE)
        return int(found[1]) if found else 0

    return Heat(
        celsius,
        warning_celsius=printed("Warning  Comp. Temp. Threshold") or None,
        warning_minutes=log.get("warning_temp_time"),
        critical_minutes=log.get("critical_comp_time"),
        light_throttles=printed("Thermal Temp. 1 Transition Count"),
        light_throttle_seconds=printed("Thermal Temp. 1 Total Time"),
        heavy_throttles=printed("Thermal Temp. 2 Transition Count"),
        heavy_throttle_seconds=printed("Thermal Temp. 2 Total Time"),
    )


def kernel_sensor(sysfs: Path) -> Sensor | None:
    """Of an NVMe disk. It needs no root, but has no counters."""
    folders = (folder for pattern in HWMON_PATTERNS for folder in sysfs.glob(pattern))
    folder = next((each for each in folders if read_attribute(each / "name") == "nvme"), None)
    return partial(_read_hwmon, folder) if folder else None


def _read_hwmon(folder: Path) -> Answer | None:
    celsius, warning_celsius = (_celsius_in(folder / name) for name in ("temp1_input", "temp1_max"))
    return None if celsius is None else Answer(Heat(celsius, warning_celsius), is_harmless=True)


def _celsius_in(path: Path) -> int | None:
    try:
        celsius = round(int(read_attribute(path)) / 1000)
    except ValueError:
        return None
    return celsius if is_plausible(celsius) else None
