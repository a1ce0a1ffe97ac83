"""The small file that `benchcatalog check` puts beside fio's: what those cannot say."""

import json
from dataclasses import asdict, replace
from posixpath import basename

from runs.fio.records import MAX_COUNT, BadFileError, CheckNote, Notice, Recording
from runs.fio.sources import printable
from runs.fio.warnings import WarningCode

FILE_NAME = "benchcatalog-check.json"
MAX_MODEL_CHARACTERS = 100
MAX_DOUBTS = 10
MAX_DOUBT_CHARACTERS = 300
STOPPED_PAST_CLIFF = Notice(
    WarningCode.STOPPED_PAST_CLIFF,
    "The write was ended early, once its cliff had lasted. The drive may fall again later.",
)


def note_text(note: CheckNote) -> str:
    return json.dumps(asdict(note), indent=2) + "\n"


def is_check_note(file: str) -> bool:
    return basename(file) == FILE_NAME


def parse_check_note(text: str) -> CheckNote:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {
            "model": str(model),
            "capacity_bytes": int() | None as capacity_bytes,
            "stopped_past_cliff": bool(stopped),
            "doubts": list(doubts),
        }:
            return CheckNote(
                printable(model[:MAX_MODEL_CHARACTERS]),
                capacity_bytes if 1 < (capacity_bytes or 0) < MAX_COUNT else None,
                stopped,
                tuple(printable(str(each)[:MAX_DOUBT_CHARACTERS]) for each in doubts[:MAX_DOUBTS]),
            )
    raise BadFileError("is not as `benchcatalog check` writes it")


def with_stop_explained(recording: Recording, note: CheckNote | None) -> Recording:
    """To fio, the stop that `check` chose is a signal like any other."""
    if not (note and note.stopped_past_cliff and recording.job_name == "sustained-write"):
        return recording
    warnings = [
        STOPPED_PAST_CLIFF if each.code == WarningCode.INTERRUPTED else each
        for each in recording.warnings
    ]
    return replace(recording, warnings=warnings)
