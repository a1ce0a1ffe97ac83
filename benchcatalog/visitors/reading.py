"""What the analysing process does with a visitor's zip. It knows nothing of Django.

Only results are kept, each unchanged and unpacked, and the figures are read from those.
Their public copy is kept beside them, so that the visitor can see it before they offer it.
"""

import base64
import io
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from typing import IO, Any, TypedDict

from runs.analysis.curves.series import Series
from runs.analysis.figures import MeasurementFigures, is_sequential_write, moved_bytes
from runs.analysis.measure import measure
from runs.fio.inventory import as_text, take_inventory
from runs.fio.limits import Budget, LimitError, Limits
from runs.fio.reader import MAX_FILES_NAMED, explain_skipped
from runs.fio.records import InputError, Reading, Recording, Skipped
from runs.fio.sources import Source, sources_in, visit_files
from runs.ingest.cleaning.public_copy import public_copy
from runs.other_tools.reader import other_reader, read_results

MAX_MEASUREMENTS = 200
MAX_CURVES = 4
MAX_NAME_CHARACTERS = 1000
OPENING_CHARACTERS = 1500
ONLY_A_SIGNAL = "holds no results, only that fio was stopped by a signal"
# No name of a file that was sent begins with a slash.
COPY_FOLDER = "/public/"


class KeptFile(TypedDict):
    name: str
    size_bytes: int
    opening: str
    is_whole: bool
    # Its name in the check's zip.
    entry: str
    encoding: str


def answer_for(sent: IO[bytes], kept: IO[bytes], limits: dict[str, int]) -> dict[str, Any]:
    try:
        return _analyse(sent, kept, Limits(**limits))
    except LimitError as error:
        # The setting that it names is for maintainers' uploads.
        return {"error": f"{str(error).partition(', the limit')[0]}, the limit for a check."}
    except InputError as error:
        return {"error": str(error)}


def originals_in(bundle: zipfile.ZipFile) -> list[Source]:
    return [each for each in sources_in(bundle) if not each.name.startswith(COPY_FOLDER)]


def _analyse(sent: IO[bytes], kept: IO[bytes], limits: Limits) -> dict[str, Any]:
    with zipfile.ZipFile(sent) as bundle:
        left_out = _keep_results(sources_in(bundle), kept, limits)
    with zipfile.ZipFile(kept, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        try:
            reading = read_results(sources_in(bundle), limits)
        except LimitError:
            raise
        except InputError as error:
            reasons = map(str, left_out[:MAX_FILES_NAMED])
            raise InputError("\n".join([str(error), *reasons])) from error
        return {
            "measurements": _measurements(reading.recordings),
            "unix_seconds": max(each.unix_seconds or 0 for each in reading.recordings),
            "note": asdict(reading.check_note) if reading.check_note else None,
            "skipped": [asdict(each) for each in [*left_out, *reading.skipped]],
            "files": _add_public_copy(bundle, reading, limits),
        }


def _add_public_copy(bundle: zipfile.ZipFile, reading: Reading, limits: Limits) -> list[KeptFile]:
    with public_copy(sources_in(bundle), reading, limits, io.BytesIO()) as copy:
        for source in copy.sources:
            with source.open() as stream, bundle.open(COPY_FOLDER + source.name, "w") as packed:
                shutil.copyfileobj(stream, packed)
        return [_describe(source) for source in copy.sources]


def _keep_results(sources: Sequence[Source], kept: IO[bytes], limits: Limits) -> list[Skipped]:
    """Returns the files that are left out."""
    inventory, budget = take_inventory(sources, limits, other_reader()), Budget(limits)
    # Without fio's word that it was stopped, a run would seem to have finished.
    left_out = [each for each in inventory.skipped if each.reason != ONLY_A_SIGNAL]
    refused = {each.file for each in [*left_out, *inventory.empty_logs]}
    with zipfile.ZipFile(kept, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:

        def keep(name: str, stream: io.BufferedReader) -> None:
            if name not in refused:
                _require_usable(name, bundle)
                with bundle.open(name, "w") as packed:
                    shutil.copyfileobj(stream, packed)

        for source in sources:
            # An archive that is damaged or unsafe is refused whole, under its own name.
            if source.name not in refused:
                visit_files(source, budget, keep)
        if not bundle.namelist():
            raise InputError(explain_skipped(left_out + inventory.empty_logs))
    return left_out


def _require_usable(name: str, bundle: zipfile.ZipFile) -> None:
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"A file's path is longer than {MAX_NAME_CHARACTERS:,} characters.")
    if name in bundle.namelist():
        raise InputError(f"Two files are named {name}.")


def _measurements(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    if len(recordings) > MAX_MEASUREMENTS:
        raise InputError(
            f"The files hold {len(recordings):,} measurements, and a check may have "
            f"{MAX_MEASUREMENTS}. Send those of one test."
        )
    figures = [measure(recording) for recording in recordings]
    writes = [n for n, each in enumerate(figures) if each["curve"] and is_sequential_write(each)]
    drawn = sorted(writes, key=lambda n: -moved_bytes(figures[n]))[:MAX_CURVES]
    return [
        {"figures": each, "series": _series(recordings[n], each) if n in drawn else None}
        for n, each in enumerate(figures)
    ]


def _series(recording: Recording, figures: MeasurementFigures) -> str | None:
    if not (recording.trace and (curve := figures["curve"])):
        return None
    change_points_seconds = [phase["start_seconds"] for phase in curve["phases"][1:]]
    return base64.b64encode(
        Series.from_trace(recording.trace, change_points_seconds).to_blob()
    ).decode()


def _text_of(stream: Any) -> io.TextIOWrapper:
    return as_text(io.BufferedReader(stream))


def _describe(source: Source) -> KeptFile:
    with source.open() as stream:
        text = _text_of(stream)
        return KeptFile(
            name=source.name,
            size_bytes=source.size_bytes,
            opening=text.read(OPENING_CHARACTERS),
            is_whole=not text.read(1),
            entry=COPY_FOLDER + source.name,
            encoding=text.encoding,
        )
