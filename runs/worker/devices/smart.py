"""What a drive says about itself through smartctl. Every field is optional."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runs.worker.devices.system import run_tool


@dataclass(frozen=True)
class Smart:
    model: str = ""
    serial: str = ""
    firmware: str = ""
    link_speed: str = ""
    link_below_best: bool | None = None
    celsius: float | None = None
    rotational: bool | None = None
    rpm: int | None = None
    is_nvme: bool = False
    is_ata: bool = False


def read_identity(node: Path) -> Smart:
    return parse_smartctl(run_tool("smartctl", "--json", "--info", str(node)).stdout)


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
        model=_first_text(report, "model_name", "scsi_model_name"),
        serial=_first_text(report, "serial_number"),
        firmware=_first_text(report, "firmware_version", "scsi_revision", "revision"),
        link_speed=f"{current / 1e9:g} Gb/s" if current else "",
        link_below_best=current < best if current and best else None,
        # A SAS drive without a sensor reports 0.
        celsius=report.get("temperature", {}).get("current") or sas_sensor.get("current") or None,
        rotational=report["rotation_rate"] > 0 if "rotation_rate" in report else None,
        rpm=report.get("rotation_rate") or None,
        is_nvme=report.get("device", {}).get("protocol") == "NVMe",
        is_ata=report.get("device", {}).get("protocol") == "ATA",
    )


def _first_text(report: dict[str, Any], *keys: str) -> str:
    """A SAS drive's fields have other names, which changed with smartctl 7.3."""
    return next((str(report[key]).strip() for key in keys if report.get(key)), "")


def _bits_per_second(speed: dict[str, Any]) -> int:
    return int(speed.get("units_per_second", 0) * speed.get("bits_per_unit", 0))
