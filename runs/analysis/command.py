"""`benchcatalog analyze`: figures for result files, with no database."""

import argparse
import codecs
import io
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from runs.analysis.figures import ANALYSIS_VERSION, MeasurementFigures
from runs.analysis.findings import find
from runs.analysis.measure import measure
from runs.fio.limits import Limits
from runs.fio.records import InputError, Reading, Skipped, Trace
from runs.fio.sources import sources_at
from runs.other_tools.reader import read_results

ERROR_HANDLER = "benchcatalog.stand_in"
# One character for one, so that the columns of a table stay straight.
STAND_INS = dict(zip("▁▂▃▄▅▆▇█µ–…“”°", '_.:-=+*#u-.""o', strict=True))

Results = list[tuple[MeasurementFigures, Trace | None]]
# Makes a picture from the results, the paths that they are from, a title and a file's ending.
Draw = Callable[[Results, list[Path], str | None, str], bytes]


def _parse(argv: list[str], *, can_draw: bool) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchcatalog analyze",
        description="Print the write cliff, sustained speed, stalls and latency in the results "
        "of fio, CrystalDiskMark, dd, f3 or H2testw, or in a table of speeds.",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    if can_draw:
        parser.add_argument(
            "--chart",
            type=_picture_path,
            metavar="FILE",
            help="also draw the write cliff of up to 8 results, to this .svg or .png file",
        )
        parser.add_argument("--title", help="the chart's title")
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="file, folder or archive"
    )
    arguments = parser.parse_args(argv)
    if can_draw and arguments.title and not arguments.chart:
        parser.error("--title needs --chart")
    return arguments


def _picture_path(name: str) -> Path:
    if Path(name).suffix.lower() not in (".svg", ".png"):
        raise argparse.ArgumentTypeError(f"{name} must end in .svg or .png")
    return Path(name)


def main(argv: list[str], draw: Draw | None = None) -> int:
    arguments = _parse(argv, can_draw=draw is not None)
    allow_any_encoding()
    try:
        reading = _read(arguments.paths)
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    for skipped in reading.skipped:
        print(f"Skipped {skipped}", file=sys.stderr)
    results = [(measure(recording), recording.trace) for recording in reading.recordings]
    if arguments.json:
        document = {
            "analysis_version": ANALYSIS_VERSION,
            "findings": find([figures for figures, _ in results]),
            "measurements": [figures for figures, _ in results],
            "skipped": [asdict(skipped) for skipped in reading.skipped],
        }
        print(json.dumps(document, indent=2, allow_nan=False))
    else:
        # Imported here and below so that a script calling --json does not wait for rich to load.
        from runs.analysis.terminal import print_measurements

        print_measurements(results)
    return _write_chart(draw, results, arguments) if draw and arguments.chart else 0


def _write_chart(draw: Draw, results: Results, arguments: argparse.Namespace) -> int:
    file: Path = arguments.chart
    try:
        file.write_bytes(draw(results, arguments.paths, arguments.title, file.suffix.lower()))
    except (InputError, OSError) as error:
        print(f"{file} was not written: {getattr(error, 'strerror', error)}.", file=sys.stderr)
        return 1
    print(f"Wrote {file}.", file=sys.stderr)
    return 0


def _read(paths: list[Path]) -> Reading:
    unread: list[Skipped] = []
    sources, limits = sources_at(paths, unread), Limits.from_environment()
    for folder in unread:
        print(f"Skipped {folder}", file=sys.stderr)
    if not sys.stderr.isatty():
        return read_results(sources, limits)
    from runs.analysis.terminal import showing_progress

    with showing_progress(sources) as watched:
        return read_results(watched, limits)


def allow_any_encoding() -> None:
    codecs.register_error(ERROR_HANDLER, _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=ERROR_HANDLER)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(STAND_INS.get(character, "?") for character in lacking), error.end
