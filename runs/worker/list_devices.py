"""`benchcatalog list_devices`: which drives could be tested, and the config to paste."""

import argparse
import json
import sys
from pathlib import Path

from drives.units import format_bytes
from runs.worker.devices import disks
from runs.worker.devices.disks import Disk
from runs.worker.errors import Refusal
from runs.worker.measure.candidates import examine


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="benchcatalog list_devices",
        description="List drives, say which are safe to erase, and print config for the worker. "
        "Nothing is written. Run it as root, to be able to read the drives.",
    )
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="*", help="only these devices")
    parser.add_argument(
        "--no-smartctl",
        dest="smartctl",
        action="store_false",
        help="do not run smartctl, which hangs some USB bridges",
    )
    arguments = parser.parse_args(argv)
    paths = arguments.paths
    try:
        for path in paths:
            if not path.is_block_device():
                raise Refusal(f"{path} is not a block device.")
        found = disks.list_disks(*paths)
    except Refusal as refusal:
        print(f"benchcatalog list_devices: {refusal} {refusal.detail}".strip(), file=sys.stderr)
        return 1
    entries = [_entry(disk, arguments.smartctl) for disk in found if paths or disk.size_bytes]
    print("\n\n".join(entries) or "# This machine has no drives.")
    return 0


def _entry(disk: Disk, smartctl: bool) -> str:
    """Valid TOML: comments, and a table for a drive that passes every check."""
    found = examine(disk, smartctl=smartctl)
    disk, identity = found.disk, found.identity
    if refusal := found.refusal:
        remedy = f"\n#     {refusal.remedy}" if refusal.remedy else ""
        return f"{_heading(disk)}\n# NOT SAFE to erase. {refusal}{remedy}"
    lines = [
        _heading(disk),
        "# Safe to erase: a whole disk, not in use, with a unique identity and no signature.",
    ]
    if disk.removable:
        lines.append(
            "# If this is a card reader, the identity is the reader's: a swap for another blank "
            "card of this size is not noticed."
        )
    lines += [
        "[[devices]]",
        f"name = {_quoted(disk.node.name)}",
        f"path = {_quoted(str(disks.stable_path(disk.node, identity)))}",
        f"identity = {_quoted(identity)}",
        "erase = false  # true lets write workloads destroy everything on it",
    ]
    if not smartctl:
        lines.append("smartctl = false")
    return "\n".join(lines)


def _heading(disk: Disk) -> str:
    facts = [disk.model, format_bytes(disk.size_bytes), disk.identity, disk.link_speed]
    heading = f"# {disk.node}: {', '.join(filter(None, facts))}"
    return "".join(character if character.isprintable() else "?" for character in heading)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
