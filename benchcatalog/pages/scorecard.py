"""The table that a comparison opens with: a row for each figure and use, and who is best in it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

from benchcatalog.charts.builders.prices import format_date, format_price
from benchcatalog.charts.builders.tables import longest_stall
from benchcatalog.web.template_tags import format_money
from drives.units import UNKNOWN, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.descriptions import TOOL_NAMES, cache_cell
from runs.analysis.figures import cache_bytes
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.uses import RULES, WORST_FIRST, Rating
from runs.rankings.comparison import Contender
from runs.rankings.summary import TIE
from runs.rankings.value import RatedUse
from runs.workloads.definitions import WORKLOADS

# The tests whose figures are in the table, so whose caveats and credits stand below it.
TESTS = (RANKED_TEST, "random-read", "sync-write", "sequential-read")


@dataclass(frozen=True)
class Cell:
    text: str = UNKNOWN
    # What it is judged by.
    value: float | None = None
    note: str = ""
    # It can lose but not win, such as an old price.
    is_doubtful: bool = False
    rating: str = ""
    is_best: bool = False


@dataclass(frozen=True)
class Row:
    title: str
    explanation: str
    # Each with a short name of its drive, since a phone has no room for columns.
    cells: list[tuple[str, Cell]]

    @property
    def has_best(self) -> bool:
        return any(cell.is_best for _, cell in self.cells)


def scorecard(rivals: Sequence[Contender], copy_bytes: float | None) -> list[Row]:
    """Without the rows in which no drive has a figure."""
    names, rows = _short_names(rivals), []
    for title, explanation, cells in _rows(rivals, copy_bytes):
        if any(cell.text != UNKNOWN for cell in cells):
            rows.append(Row(title, explanation, list(zip(names, cells, strict=True))))
    return rows


def remarks_under(rivals: Sequence[Contender]) -> list[str]:
    """Each caveat and credit once, with the drives and the test that it concerns."""
    concerned = defaultdict(list)
    for test in TESTS:
        for each in rivals:
            if remarks := each.drive.standing.remarks_on(test):
                concerned[WORKLOADS[test].title, remarks].append(each.name)
    pinned = [each for each in rivals if each.drive.standing.pin_reason]
    return [
        *(f"{title} of {'; '.join(names)}: {said}" for (title, said), names in concerned.items()),
        *(f"A run of {each.name} is pinned: “{each.drive.standing.pin_reason}”" for each in pinned),
    ]


def _short_names(rivals: Sequence[Contender]) -> list[str]:
    """The shortest way to name them that tells them all apart."""
    drives = [each.drive for each in rivals]
    if len(set(drives)) == 1 and len(drives) > 1:
        return [each.run_label or "As published" for each in rivals]
    for names in (
        [drive.model for drive in drives],
        [f"{drive.model} {format_bytes(drive.capacity_bytes)}" for drive in drives],
        [drive.name for drive in drives],
        [drive.slug for drive in drives],
    ):
        labelled = [
            f"{name} ({each.run_label})" if each.run else name
            for name, each in zip(names, rivals, strict=True)
        ]
        if max(Counter(labelled).values()) == 1:
            break
    return labelled


def _rows(
    rivals: Sequence[Contender], copy_bytes: float | None
) -> Iterator[tuple[str, str, list[Cell]]]:
    def lowest(cell_of: Callable[[Contender], Cell], tie_share: float = TIE) -> list[Cell]:
        return _with_best_marked([cell_of(each) for each in rivals], min, tie_share)

    def highest(cell_of: Callable[[Contender], Cell]) -> list[Cell]:
        return _with_best_marked([cell_of(each) for each in rivals], max)

    writes = [each.measurement for each in rivals if each.measurement]
    # A short write can lose to a full one, but not beat it.
    has_full_write = any(each.curve and not each.is_provisional for each in rivals)

    tools_differ = len({each.tool for each in rivals if each.tool}) > 1

    def by_tool(cell: Cell, each: Contender) -> Cell:
        """Some of a gap between two tools' figures may be the tools', so neither wins."""
        if not (tools_differ and each.tool and cell.text != UNKNOWN):
            return cell
        note = ", ".join(filter(None, [cell.note, f"with {TOOL_NAMES[each.tool]}"]))
        return replace(cell, value=None, note=note)

    def of_write(cell_of: Callable[[Contender], Cell]) -> Callable[[Contender], Cell]:
        return lambda each: replace(
            by_tool(cell_of(each), each), is_doubtful=has_full_write and each.is_provisional
        )

    yield "Sustained write", "past any cliff", highest(of_write(_sustained))
    # A price is exact, unlike a measurement, so only equal ones tie.
    yield "Price", "", lowest(_price, tie_share=0)
    yield "Per sustained MB/s", "", lowest(lambda each: by_tool(_price_per_speed(each), each))
    yield "Per TB", "", lowest(_price_per_tb, tie_share=0)
    for name, rule in RULES.items():
        cells = [_use(RatedUse(name, each.drive)) for each in rivals]
        if name != "databases":  # The others rest on the sustained write.
            cells = list(map(by_tool, cells, rivals))
        yield rule.title, "", _with_best_marked(cells, max)
    yield "Cache", "written before the cliff", highest(of_write(_cache))
    if copy_bytes:
        times = lowest(of_write(lambda each: _copy(each, copy_bytes)))
        onto = "to the empty drive" if all(each.provenance.began_empty for each in writes) else ""
        yield f"Copying {format_bytes(copy_bytes)}", onto, times
    yield "Longest freeze", "", lowest(of_write(_freeze))
    # A deeper queue or a larger block waits longer on any drive.
    shapes = {
        (w["block_bytes"], w["queue_depth"], w["jobs"])
        for w in (each.figures["workload"] for each in writes)
    }
    if len(shapes) == 1:
        yield "Write latency", "average, after any cliff", lowest(of_write(_latency))
    yield "Random read", "IOPS: how many a second", lowest(_random_read)
    yield "Sync write", "until a small write is safe", lowest(_sync_write)
    yield "Sequential read", "large files", highest(_sequential_read)


def _with_best_marked(
    cells: list[Cell], best_of: Callable[[list[float]], float], tie_share: float = TIE
) -> list[Cell]:
    """Ties are all marked. None is, unless some drive is really worse."""
    trusted = [cell.value for cell in cells if cell.value is not None and not cell.is_doubtful]
    if not trusted:
        return cells
    best = best_of(trusted)

    def ties(value: float | None) -> bool:
        near = value is not None and isfinite(best) and abs(value - best) <= tie_share * best
        return near or value == best

    values = [cell.value for cell in cells if cell.value is not None]
    if not any(best_of([value, best]) == best and not ties(value) for value in values):
        return cells
    return [replace(cell, is_best=ties(cell.value) and not cell.is_doubtful) for cell in cells]


def _doubt(each: Contender) -> str:
    if each.drive.standing.runs_disagree:
        return "runs disagree"
    if each.drive.standing.cliff_may_be_heat:
        return "ran hot"
    return "provisional" if each.is_provisional else ""


def _sustained(each: Contender) -> Cell:
    standing = each.drive.standing
    if speed := standing.sustained_bytes_per_second:
        # The notice above the table says that the runs disagree, and a phone's cell is narrow.
        return Cell(format_speed(speed), speed, standing.speed_range or _doubt(each))
    # A short write gives only a bound, which neither wins nor loses.
    bound = standing.rated_bytes_per_second
    return Cell(f"At most {format_speed(bound)}", note="in a short write") if bound else Cell()


def _is_no_bargain(each: Contender) -> bool:
    """A fake drive is cheap for what it claims to hold."""
    return each.price_is_old or bool(each.drive.standing.failed_units)


def _price(each: Contender) -> Cell:
    standing = each.drive.standing
    note = format_date(standing.price) if standing.price_age or each.price_is_old else ""
    if standing.price and standing.price.currency != standing.site_currency:
        converted = format_money(standing.site_price) if standing.site_price else "no exchange rate"
        note = ", ".join(filter(None, [converted, note]))
    return Cell(format_price(standing.price), standing.site_price, note, _is_no_bargain(each))


def _price_per_speed(each: Contender) -> Cell:
    value = each.drive.standing.price_per_sustained_mb_s
    doubt = ("old price" if each.price_is_old else _doubt(each)) if value else ""
    return Cell(format_money(value), value, doubt, bool(doubt))


def _price_per_tb(each: Contender) -> Cell:
    value = each.drive.standing.price_per_tb
    note = "as claimed" if each.drive.standing.failed_units else ""
    note = "old price" if each.price_is_old else note
    return Cell(format_money(value), value, note if value else "", _is_no_bargain(each))


def _use(rated: RatedUse) -> Cell:
    if (rating := Rating(rated.use["rating"])) is Rating.NOT_MEASURED:
        return Cell()
    note = "provisional" if rated.is_provisional else ""
    return Cell(rating.value, WORST_FIRST.index(rating), note, rated.is_provisional, rating.value)


def _cache(each: Contender) -> Cell:
    if not (curve := each.curve):
        return Cell()
    # After a ramp, or in the heat, there is a cliff but no size to judge.
    size, among_runs = (
        cache_bytes(curve) if curve["cliff"] else inf,
        each.drive.standing.cache_range,
    )
    return Cell(cache_cell(curve), size, among_runs)


def _copy(each: Contender, size_bytes: float) -> Cell:
    if time := each.copy_time(size_bytes):
        # Nobody times a long copy to the second.
        shown = time.seconds if time.seconds < 600 else 60 * round(time.seconds / 60)
        return Cell(format_seconds(shown), time.seconds, "estimate" if time.estimated else "")
    return Cell("Does not fit") if each.curve and size_bytes > each.drive.capacity_bytes else Cell()


def _freeze(each: Contender) -> Cell:
    if not (curve := each.curve):
        return Cell()
    return Cell(longest_stall(curve), curve["longest_stall_seconds"])


def _latency(each: Contender) -> Cell:
    seconds = each.drive.standing.latency_seconds
    return Cell(format_seconds(seconds), seconds)


def _wait(seconds: float | None, iops: float | None) -> Cell:
    note = f"{format_number(iops)} IOPS" if seconds and iops else ""
    return Cell(format_seconds(seconds), seconds, note)


def _random_read(each: Contender) -> Cell:
    standing = each.drive.standing
    return _wait(standing.random_read_latency_seconds, standing.random_read_iops)


def _sync_write(each: Contender) -> Cell:
    return _wait(each.drive.standing.sync_latency_seconds, each.drive.standing.sync_iops)


def _sequential_read(each: Contender) -> Cell:
    speed = each.drive.standing.sequential_read_bytes_per_second
    return Cell(format_speed(speed), speed)
