"""The names above bars, fitted to a phone so that no two look alike."""

from collections.abc import Sequence

from benchcatalog.charts.description import Bar

LINE_CHARACTERS = 44
# Of a name that must be cut, this much of the start and of the end always stays.
KEPT_CHARACTERS = 12


def label_lines(bars: Sequence[Bar], width: int = LINE_CHARACTERS) -> list[list[str]]:
    """One line for each bar, or two if its notes, such as "(simulated)", do not fit."""
    parts = [_name_and_notes(bar.label) for bar in bars]
    names = [name for name, _ in parts]
    return [
        [bar.label]
        if len(bar.label) <= width
        else [_cut(name, names, width), *([_cut(notes, [], width)] if notes else [])]
        for bar, (name, notes) in zip(bars, parts, strict=True)
    ]


def _name_and_notes(label: str) -> tuple[str, str]:
    name, bracket, notes = label.rpartition(" (")
    return (name, f"({notes}") if bracket and label.endswith(")") else (label, "")


def _cut(name: str, names: Sequence[str], width: int) -> str:
    """Keeps its start, its end, and the place where it first differs from the name most like it."""
    if len(name) <= width:
        return name
    start, end = name[:KEPT_CHARACTERS], name[-KEPT_CHARACTERS:]
    room = width - 2 * KEPT_CHARACTERS - 2
    differs_at = max((_shared_start(name, n) for n in names if n != name), default=0)
    if not KEPT_CHARACTERS + room <= differs_at < len(name) - KEPT_CHARACTERS:
        return f"{name[: width - KEPT_CHARACTERS - 1]}…{end}"
    middle_end = min(differs_at + room // 2, len(name) - KEPT_CHARACTERS)
    return f"{start}…{name[middle_end - room : middle_end]}…{end}"


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
