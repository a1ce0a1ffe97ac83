"""Who wins what in a comparison, in two or three sentences."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from drives.models import Drive
from drives.units import format_seconds, format_speed
from runs.analysis.verdict import relative_speed
from runs.rankings.comparison import Comparison

# Figures this close are within what a repeat of the run would change.
TIE = 0.05


@dataclass(frozen=True)
class Contest:
    """The drives that have one figure, best first."""

    places: list[tuple[Drive, float]]

    @classmethod
    def of(cls, drives: Sequence[Drive], figure: str, *, highest_wins: bool = False) -> "Contest":
        known = [(drive, value) for drive in drives if (value := getattr(drive.standing, figure))]
        return cls(sorted(known, key=lambda place: place[1], reverse=highest_wins))

    @property
    def is_held(self) -> bool:
        return len(self.places) > 1

    @property
    def best(self) -> float:
        return self.places[0][1]

    @property
    def winners(self) -> list[Drive]:
        return [drive for drive, value in self.places if abs(value / self.best - 1) <= TIE]

    def won(self, verb: str, name: Callable[[Drive], str] = str) -> str:
        """Such as "A has", or "A and B have"."""
        *others, last = map(name, self.winners)
        if not others:
            return f"{last} {verb}"
        return f"{', '.join(others)} and {last} {'are' if verb == 'is' else 'have'}"


def summarise(comparison: Comparison, format_money: Callable[[float], str]) -> list[str]:
    """The references take part only if fewer than two other drives are compared."""
    everyone = [each.drive for each in comparison.contenders]
    chosen = [each.drive for each in comparison.contenders if not each.is_reference]
    drives = chosen if len(chosen) > 1 else everyone
    baseline = comparison.baseline.drive if comparison.baseline else None
    sentences = [_long_writes(drives, baseline), _value(drives, format_money), _small_io(drives)]
    return [sentence for sentence in sentences if sentence]


def _with_doubts(drive: Drive) -> str:
    if drive.standing.runs_disagree:
        return f"{drive}, whose runs disagree,"
    return f"{drive}, provisionally," if drive.standing.provisional else str(drive)


def _long_writes(drives: Sequence[Drive], baseline: Drive | None) -> str:
    contest = Contest.of(drives, "sustained_bytes_per_second", highest_wins=True)
    if not contest.is_held:
        return ""
    fastest, (last, slowest) = format_speed(contest.best), contest.places[-1]
    if last in contest.winners:
        return (
            f"{contest.won('is', _with_doubts)} about as fast on long writes, at up to {fastest}."
        )
    sentence = (
        f"{contest.won('is', _with_doubts)} fastest on long writes, at {fastest}, while "
        f"{_with_doubts(last)} keeps up only {format_speed(slowest)}"
    )
    rival = baseline.standing.sustained_bytes_per_second if baseline and baseline != last else None
    return f"{sentence}: {relative_speed(slowest / rival)}." if rival else f"{sentence}."


def _value(drives: Sequence[Drive], format_money: Callable[[float], str]) -> str:
    trusted = [d for d in drives if not d.standing.provisional and not d.standing.runs_disagree]
    contest = Contest.of(trusted, "price_per_sustained_mb_s")
    if not contest.is_held:
        return ""
    sentence = (
        f"{contest.won('has')} the lowest price per sustained MB/s, {format_money(contest.best)}"
    )
    doubtful = Contest.of([d for d in drives if d not in trusted], "price_per_sustained_mb_s")
    if doubtful.places and doubtful.best < contest.best:
        sentence = f"Leaving aside provisional figures and runs that disagree, {sentence}"
    ages = [age for drive in contest.winners if (age := drive.standing.price_age)]
    return f"{sentence}, on a price that is {ages[0]}." if ages else f"{sentence}."


def _small_io(drives: Sequence[Drive]) -> str:
    contests = {
        "random reads": Contest.of(drives, "random_read_latency_seconds"),
        "sync writes": Contest.of(drives, "sync_latency_seconds"),
    }
    wins = defaultdict(list)
    for what, contest in contests.items():
        if contest.is_held:
            wins[contest.won("has")].append(f"{what} ({format_seconds(contest.best)})")
    parts = [f"{winner} the quickest {' and '.join(won)}" for winner, won in wins.items()]
    return f"{'; '.join(parts)}." if parts else ""
