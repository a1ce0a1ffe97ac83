"""Who wins what in a comparison, in a few sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from drives.units import format_seconds, format_speed
from runs.analysis.descriptions import TOOL_NAMES, relative_speed
from runs.rankings.comparison import Comparison, Contender

# Figures this close are within what a repeat of the run would change.
TIE = 0.05
# What each contest is called, its test, and the standing's figure that decides it.
SMALL_IO = [
    ("random reads", "random-read", "random_read_latency_seconds"),
    ("sync writes", "sync-write", "sync_latency_seconds"),
]


@dataclass(frozen=True)
class Contest:
    """The drives that have one figure, best first."""

    places: list[tuple[Contender, float]]

    @classmethod
    def of(
        cls, rivals: Iterable[Contender], figure: str, *, highest_wins: bool = False
    ) -> "Contest":
        known = [
            (each, value) for each in rivals if (value := getattr(each.drive.standing, figure))
        ]
        return cls(sorted(known, key=lambda place: place[1], reverse=highest_wins))

    @property
    def is_held(self) -> bool:
        return len(self.places) > 1

    @property
    def best(self) -> float:
        return self.places[0][1]

    @property
    def winners(self) -> list[Contender]:
        return [each for each, value in self.places if abs(value / self.best - 1) <= TIE]

    def won(self, verb: str, name: Callable[[Contender], str] = str) -> str:
        """Such as "A has", or "A and B have"."""
        if len(self.winners) > 1:
            verb = "are" if verb == "is" else "have"
        return f"{_listed(map(name, self.winners))} {verb}"


def summarise(comparison: Comparison, format_money: Callable[[float], str]) -> list[str]:
    """One entry for each subject, long writes first."""
    rivals = comparison.rivals
    subjects = [_long_writes(rivals, comparison), _value(rivals, format_money), _small_io(rivals)]
    return [" ".join(filter(None, sentences)) for sentences in subjects if any(sentences)]


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _left_out(rivals: Iterable[Contender], why: str) -> str:
    """Names those that the reader chose, and who would otherwise seem to have lost."""
    names = [str(each) for each in rivals if each.is_chosen]
    return f"{_listed(names)} {'is' if len(names) == 1 else 'are'} left out{why}." if names else ""


def _with_doubts(contender: Contender) -> str:
    if contender.drive.standing.runs_disagree:
        return f"{contender}, whose runs disagree,"
    return f"{contender}, provisionally," if contender.is_provisional else str(contender)


def _speed(contender: Contender) -> float:
    return contender.drive.standing.sustained_bytes_per_second or 0


def _long_writes(rivals: Sequence[Contender], comparison: Comparison) -> list[str]:
    # A short write can show that a drive is slow, but not that it beats one that was filled.
    proven = max((_speed(each) for each in rivals if not each.is_provisional), default=0)
    unproven = [each for each in rivals if 0 < proven < _speed(each)]
    counted = [each for each in rivals if each not in unproven]
    contest = Contest.of(counted, "sustained_bytes_per_second", highest_wins=True)
    left_out = [
        _left_out(unproven, ": faster in a short write, which may yet fall"),
        _left_out((each for each in rivals if not _speed(each)), ", with no comparable long write"),
    ]
    if contest.is_held:
        return [_fastest(contest, comparison), _unlike_tools(counted), *left_out]
    if contest.places and any(left_out):
        only, speed = contest.places[0]
        return [f"{_with_doubts(only)} keeps up {format_speed(speed)} on long writes.", *left_out]
    return []


def _unlike_tools(rivals: Sequence[Contender]) -> str:
    by_tool = defaultdict(list)
    for each in rivals:
        if each.tool:
            by_tool[each.tool].append(str(each))
    if len(by_tool) < 2:
        return ""
    uses = "; ".join(f"{TOOL_NAMES[tool]} for {_listed(names)}" for tool, names in by_tool.items())
    return f"The tools differ, and some of any gap may be theirs: {uses}."


def _fastest(contest: Contest, comparison: Comparison) -> str:
    fastest, (last, slowest) = format_speed(contest.best), contest.places[-1]
    if last in contest.winners:
        return (
            f"{contest.won('is', _with_doubts)} about as fast on long writes, at up to {fastest}."
        )
    # The chart beside this sentence shows the other references too.
    beaten = any(
        _speed(each) > contest.best for each in comparison.contenders if not each.is_chosen
    )
    sentence = (
        f"{contest.won('is', _with_doubts)} fastest on long writes"
        f"{' among those chosen' if beaten else ''}, at {fastest}, while "
        f"{_with_doubts(last)} keeps up only {format_speed(slowest)}"
    )
    baseline = comparison.baseline
    is_rival = baseline and last.is_comparable_with(baseline)
    rival = _speed(baseline) if baseline and is_rival else None
    return f"{sentence}: {relative_speed(slowest / rival)}." if rival else f"{sentence}."


def _value(rivals: Sequence[Contender], format_money: Callable[[float], str]) -> list[str]:
    # Runs of one drive have one price, and a buyer cannot choose between them.
    if len({each.drive for each in rivals}) == 1:
        return []
    figure = "price_per_sustained_mb_s"
    old = [each for each in rivals if each.price_is_old and getattr(each.drive.standing, figure)]
    hot = [each for each in rivals if each.drive.standing.cliff_may_be_heat and each not in old]
    current = [each for each in rivals if each not in (*old, *hot)]
    doubtful = [
        each for each in current if each.is_provisional or each.drive.standing.runs_disagree
    ]
    contest = Contest.of([each for each in current if each not in doubtful], figure)
    if not (contest.is_held or (contest.places and old)):
        return []
    sentence = (
        f"{contest.won('has')} the lowest price per sustained MB/s, {format_money(contest.best)}"
    )
    if any(value < contest.best for _, value in Contest.of(doubtful, figure).places):
        sentence = f"Leaving aside provisional figures and runs that disagree, {sentence}"
    if ages := [age for each in contest.winners if (age := each.drive.standing.price_age)]:
        sentence += f", on a price that is {ages[0]}"
    unpriced = [each for each in rivals if each in old or not each.drive.standing.site_price]
    return [
        f"{sentence}.",
        _left_out(unpriced, ", with no current price to compare"),
        _left_out((each for each in hot if each not in unpriced), ", for running hot"),
    ]


def _small_io(rivals: Sequence[Contender]) -> list[str]:
    wins, left_out = defaultdict(list), []
    for what, test, figure in SMALL_IO:
        contest = Contest.of(rivals, figure)
        if contest.is_held:
            wins[contest.won("has")].append(f"{what} ({format_seconds(contest.best)})")
        lacking = [each for each in rivals if not getattr(each.drive.standing, figure)]
        if contest.places:
            unlike = [each for each in lacking if test in each.results]
            left_out.append(_left_out(unlike, f" of {what}, for an unlike run"))
        if contest.is_held:
            untested = [each for each in lacking if test not in each.results]
            left_out.append(_left_out(untested, f" of {what}, with no run that counts"))
    parts = [f"{winner} the quickest {' and '.join(won)}" for winner, won in wins.items()]
    return [f"{'; '.join(parts)}." if parts else "", *left_out]
