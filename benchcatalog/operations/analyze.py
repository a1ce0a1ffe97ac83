"""`benchcatalog analyze` with `--chart`, which `runs` cannot draw as it may not import charts."""

import os
import sys
import textwrap
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from runs.analysis import command

MAX_LIST_CHARACTERS = 300
SPARE_MEMORY_BYTES = 2**22


def main(argv: list[str]) -> int:
    # glibc keeps spare memory in proportion to the largest piece freed so far: see mallopt(3).
    # Without this piece it hands memory back after each block of a log, and has to fetch it again.
    bytes(SPARE_MEMORY_BYTES)
    return command.main(argv, _draw)


def _draw(results: command.Results, paths: list[Path], title: str | None, ending: str) -> bytes:
    # Imported here, so that `analyze` without a chart does not wait for them.
    from benchcatalog.charts.builders.files import curves_to_draw, files_chart
    from benchcatalog.charts.renderers.picture import Imprint, as_png, chart_image

    curves = curves_to_draw(results)
    drawn = [each.figures for each in curves]
    if left_out := [each["file"] or each["name"] for each, _ in results if each not in drawn]:
        files = textwrap.shorten(", ".join(dict.fromkeys(left_out)), MAX_LIST_CHARACTERS)
        print(f"The chart leaves out {len(left_out)} of {len(results)}: {files}", file=sys.stderr)
    chart = files_chart(curves, [figures for figures, _ in results])
    # A picture gets published, so it does not say where on this computer the files are.
    names = dict.fromkeys(Path(os.path.normpath(path.absolute())).name for path in paths)
    source = textwrap.shorten(f"Source: {', '.join(names)}", MAX_LIST_CHARACTERS)
    imprint = Imprint("benchcatalog", source, datetime.now(UTC).astimezone().date())
    image = chart_image(replace(chart, title=title or chart.title), imprint)
    return as_png(image) if ending == ".png" else image.encode()
