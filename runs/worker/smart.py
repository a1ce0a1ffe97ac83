"""What a drive says about itself through smartctl. Every field is optional."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runs.worker.system import run_tool


@dataclass(frozen=True)
class Smart:
    model: str = ""
    serial: str = ""
    firmware: str = ""
    link_speed: str = ""
    link_below_best: bool | None = None
    celsius: float | None = None


def read_identity(node: Path) -> Smart:
    return parse_smartctl(run_tool("smartctl", "--json", "--info", str(node)).stdout)


def read_celsius(node: Path) -> float | None:
    return parse_smartctl(run_tool("smartctl", "--json", "--attributes", str(node)).stdout).celsius


def parse_smartctl(output: str) -> Smart:
    # The exit status is no guide: most of its bits describe the drive's health.
    try:
        report = json.loads(output)
    except ValueError:
        return Smart()
    speeds = report.get("interface_speed", {})
    current, best = (_bits_per_second(speeds.get(key, {})) for key in ("current", "max"))
    sas_sensor = report.get("scsi_environmental_reports", {}).get("temperature_1", {})
    return Smart(
        model=report.get("model_name", "").strip(),
        serial=report.get("serial_number", "").strip(),
        firmware=report.get("firmware_version", "").strip(),
        link_speed=f"{current / 1e9:g} Gb/s" if current else "",
        link_below_best=current < best if current and best else None,
        # A SAS drive without a sensor reports 0.
        celsius=report.get("temperature", {}).get("current") or sas_sensor.get("current") or None,
    )


def _bits_per_second(speed: dict[str, Any]) -> int:
    return int(speed.get("units_per_second", 0) * speed.get("bits_per_unit", 0))
