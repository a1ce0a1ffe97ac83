"""What a chart shows, apart from how it is drawn. Values are in the units that its axes name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, zip_longest
from typing import Literal

Numbers = Sequence[float]
Dash = Literal["solid", "dash", "dot"]
MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star")


@dataclass(frozen=True)
class Style:
    """`colour` names a CSS variable, so that it follows light and dark mode."""

    colour: str
    marker: str | None = None
    dash: Dash = "solid"
    width: float = 2


@dataclass(frozen=True)
class Axis:
    title: str
    unit: str
    log: bool = False
    # Ticks such as "10 min" or "1 ms", for values in seconds.
    durations: bool = False
    # Ticks such as "4 KiB" or "1 MiB", for values in KiB on a log axis.
    blocks: bool = False

    def __str__(self) -> str:
        notes = ([] if self.durations or self.blocks else [self.unit]) + (
            ["log scale"] if self.log else []
        )
        notes = [note for note in notes if note not in ("", self.title)]
        return f"{self.title} ({', '.join(notes)})" if notes else self.title


@dataclass(frozen=True)
class Line:
    """NaN breaks the line. `low` and `high` keep the extremes that its points average over."""

    label: str
    style: Style
    x: Numbers
    y: Numbers
    low: Numbers | None = None
    high: Numbers | None = None
    shape: Literal["line", "points", "line and points", "area"] = "line"
    point_labels: Sequence[str] | None = None


@dataclass(frozen=True)
class Guide:
    """A line right across the chart, at this value of one axis."""

    label: str
    style: Style
    axis: Literal["x", "y"]
    value: float


@dataclass(frozen=True)
class Bar:
    """A missing value has no bar, only its text."""

    label: str
    style: Style
    value: float | None
    text: str


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Where each row's first cell leads, if anywhere.
    links: Sequence[str] = ()
    # Small print under each row's first cell.
    remarks: Sequence[str] = ()

    @property
    def labelled_rows(self) -> list[tuple[str, str, str, list[tuple[str, str]]]]:
        """Each row's name, link and remark, and then its other cells with their headings."""
        return [
            (row[0], link, remark, list(zip(self.headings[1:], row[1:], strict=True)))
            for row, link, remark in zip_longest(self.rows, self.links, self.remarks, fillvalue="")
        ]

    @property
    def is_wordy(self) -> bool:
        """Its cells are too long to stand three abreast on a phone."""
        return any(len(cell) > 16 for row in self.rows for cell in row[1:-1])


@dataclass(frozen=True)
class Chart:
    """Lines over `x`, or, without that axis, horizontal bars of `y`."""

    slug: str
    title: str
    y: Axis
    table: Table
    x: Axis | None = None
    lines: Sequence[Line] = ()
    guides: Sequence[Guide] = ()
    bars: Sequence[Bar] = ()
    notes: Sequence[str] = field(default_factory=list)
    # With the credits. They go wherever the chart does.
    caveats: Sequence[str] = ()
    # For a picture: what on a page the toggles or the table say.
    subtitle: str = ""

    @property
    def is_empty(self) -> bool:
        return not self.lines and all(bar.value is None for bar in self.bars)

    @property
    def is_one_number(self) -> bool:
        """A lone bar has nothing to be longer than, so a page gives it as text."""
        return sum(bar.value is not None for bar in self.bars) == 1

    def reworded(self, change: Callable[[str], str]) -> "Chart":
        """With this change to every text that can name a drive."""
        return replace(
            self,
            lines=[
                replace(
                    line,
                    label=change(line.label),
                    point_labels=line.point_labels and [*map(change, line.point_labels)],
                )
                for line in self.lines
            ],
            bars=[replace(bar, label=change(bar.label)) for bar in self.bars],
            table=replace(self.table, rows=[[*map(change, row)] for row in self.table.rows]),
            notes=[*map(change, self.notes)],
            caveats=[*map(change, self.caveats)],
        )

    @property
    def legend(self) -> list[Line | Guide]:
        """Without a line that only repeats the axis's title."""
        items: list[Line | Guide] = [*self.lines, *self.guides]
        return [item for item in items if item.label != self.y.title]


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
