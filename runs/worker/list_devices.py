"""`benchcatalog list_devices`: which drives could be tested, and the config to paste."""

import argparse
import json
import sys
from pathlib import Path

from drives.units import format_bytes
from runs.worker import disks, safety
from runs.worker.config import DiskConfig
from runs.worker.disks import Disk
from runs.worker.errors import Refusal
from runs.worker.survey import check_ready

BY_ID = Path("/dev/disk/by-id")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="benchcatalog list_devices",
        description="List drives, say which are safe to erase, and print config for the worker. "
        "Nothing is written. Run it as root, to be able to read the drives.",
    )
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="*", help="only these devices")
    paths = parser.parse_args(argv).paths
    try:
        for path in paths:
            if not path.is_block_device():
                raise Refusal(f"{path} is not a block device.")
        found = disks.list_disks(*paths)
    except Refusal as refusal:
        print(f"benchcatalog list_devices: {refusal} {refusal.detail}".strip(), file=sys.stderr)
        return 1
    entries = [_entry(disk) for disk in found if paths or disk.size_bytes]
    print("\n\n".join(entries) or "# This machine has no drives.")
    return 0


def _entry(disk: Disk) -> str:
    """Valid TOML: comments, and a table for a drive that passes every check."""
    try:
        with safety.opened(disk.node, exclusive=False) as fd:
            disk = safety.describe_opened(fd)
            check_ready(fd, disk, DiskConfig("", disk.node, disk.identity, erase=True))
    except Refusal as refusal:
        return f"{_heading(disk)}\n# NOT SAFE to erase. {refusal}"
    return "\n".join(
        [
            _heading(disk),
            "# Safe to erase: a whole disk, not in use, with a unique identity and no signature.",
            "[[devices]]",
            f"name = {_quoted(disk.node.name)}",
            f"path = {_quoted(str(_stable_path(disk.node)))}",
            f"identity = {_quoted(disk.identity)}",
            "erase = false  # true lets write workloads destroy everything on it",
        ]
    )


def _heading(disk: Disk) -> str:
    facts = [disk.model, format_bytes(disk.size_bytes), disk.identity, disk.link_speed]
    heading = f"# {disk.node}: {', '.join(filter(None, facts))}"
    return "".join(character if character.isprintable() else "?" for character in heading)


def _stable_path(node: Path) -> Path:
    """Kernel names such as sdb change between boots."""
    links = [link for link in BY_ID.glob("*") if link.resolve() == node]
    opaque = ("wwn-", "nvme-eui.", "nvme-nvme.")
    return min(links, key=lambda link: (link.name.startswith(opaque), link.name), default=node)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
