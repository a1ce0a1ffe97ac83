"""A result as the one archive that every catalog takes, the local one included."""

import json
import re
import socket
from dataclasses import asdict
from pathlib import Path

from runs.fio import check_note, run_note
from runs.fio.records import CheckNote
from runs.worker.check.archive import pack
from runs.worker.client.site import Result
from runs.worker.measure.waiting import Order

DEFAULT_NAME = "measure.tar.gz"
MAX_TEXT_CHARACTERS = 200


def host_name() -> str:
    """This machine's, without its domain and as a catalog allows it."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", socket.gethostname().partition(".")[0])
    return name.strip("_-")[:60] or "localhost"


def archive_of(order: Order, result: Result, folder: Path, archive_name: str) -> bytes:
    conditions = result.conditions
    of_the_run = {
        "host": order.host,
        "facts": _fitted(dict(order.facts)),
        "workload": order.workload,
        "size_bytes": order.size_bytes,
        "outcome": result.outcome,
        "error": result.error,
        "conditions": _fitted(asdict(conditions)),
    }
    # A site believes none of that from a visitor. This note can only count against a result.
    is_slow = conditions.link_below_best or conditions.link_speed.endswith("Mb/s")
    for_visitors = CheckNote(
        order.model, order.size_bytes, slow_link=conditions.link_speed if is_slow else ""
    )
    files = {name: (folder / name).read_bytes() for name in result.file_names}
    files[run_note.FILE_NAME] = f"{json.dumps(of_the_run, indent=2)}\n".encode()
    files[check_note.FILE_NAME] = check_note.note_text(for_visitors).encode()
    return pack(files, archive_name)


def _fitted(values: dict[str, object]) -> dict[str, object]:
    return {
        name: value[:MAX_TEXT_CHARACTERS] if isinstance(value, str) else value
        for name, value in values.items()
    }
