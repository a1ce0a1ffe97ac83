"""Each drive's look on a page. Shape and dash tell lines apart where colour cannot."""

from collections.abc import Iterator
from itertools import count

from benchcatalog.charts.description import Style

MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star")
BASELINE = Style("ink", dash="dash", width=2.5)
GUIDE = Style("muted", dash="dot", width=1.5)
CLIFF = Style("accent", dash="dash", width=1.5)
PHASE = Style("ink", width=1.5)
STALL = Style("accent", marker="triangle-up")
PLAIN = Style("series-0", marker="circle")


def drive_styles() -> Iterator[Style]:
    return (Style(f"series-{n % len(MARKERS)}", MARKERS[n % len(MARKERS)]) for n in count())


def premium_styles() -> Iterator[Style]:
    return (Style("premium", f"{MARKERS[n % len(MARKERS)]}-open", dash="dot") for n in count())
