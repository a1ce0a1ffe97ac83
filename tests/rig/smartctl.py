"""A stand-in for smartctl, whose temperature follows the bytes written to a loop device."""

import json
import sys
from pathlib import Path


def nvme_report(celsius, throttles=0, throttle_seconds=0, bridge=None):
    """As smartctl 7.3 answers --json=o --capabilities --attributes, less what nothing reads."""
    lines = [
        "Warning  Comp. Temp. Threshold:     82 Celsius",
        "Critical Comp. Temp. Threshold:     85 Celsius",
        f"Temperature:                        {celsius} Celsius",
        *([f"Thermal Temp. 1 Transition Count:   {throttles}"] if throttles else []),
        *([f"Thermal Temp. 1 Total Time:         {throttle_seconds}"] if throttle_seconds else []),
    ]
    log = {"temperature": celsius, "warning_temp_time": 0, "critical_comp_time": 0}
    return {
        "smartctl": {"output": lines},
        "device": {"type": bridge or "nvme", "protocol": "NVMe"},
        "nvme_smart_health_information_log": log,
        "temperature": {"current": celsius},
    }


def install(folder, loop_name, reports):
    """`reports` are pairs of the bytes written from now on, and the report from that point."""
    script = folder / "smartctl"
    steps = [(_written_bytes(loop_name) + size_bytes, report) for size_bytes, report in reports]
    (folder / "reports.json").write_text(json.dumps(steps))
    command = f"{sys.executable} -I {__file__} {loop_name} {folder / 'reports.json'}"
    script.write_text(f"#!/bin/sh\nexec {command}\n")
    script.chmod(0o755)


def _written_bytes(loop_name):
    return 512 * int(Path("/sys/block", loop_name, "stat").read_text().split()[6])


if __name__ == "__main__":
    written_bytes = _written_bytes(sys.argv[1])
    steps = json.loads(Path(sys.argv[2]).read_text())
    print(json.dumps([report for start, report in steps if start <= written_bytes][-1]))
