"""Single runs in a comparison: each stands in for its drive, under a label that tells it apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy

from django.utils.text import Truncator

from drives.models import Drive
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.validity import Status
from runs.models import Measurement, Run, Standing
from runs.rankings.like_for_like import compared_in, like_for_like
from runs.rankings.prices import set_price
from runs.rankings.published_figures import set_figures
from runs.rankings.standings import TIERS

MAX_ID_DIGITS = 18
MAX_LABEL_CHARACTERS = 32


def find_runs(ids: Iterable[str | int]) -> tuple[list[Run], list[str]]:
    """The published runs in the order asked for, and the ids that match none."""
    asked = list(dict.fromkeys(map(str, ids)))
    numbers = [each for each in asked if each.isdecimal() and len(each) <= MAX_ID_DIGITS]
    runs = Run.objects.published().select_related("drive__standing__price", "host")
    found = {str(pk): run for pk, run in runs.in_bulk(numbers).items()}
    return [found[pk] for pk in asked if pk in found], [pk for pk in asked if pk not in found]


def drives_as_in(runs: Sequence[Run]) -> list[Drive]:
    """For each run a copy of its drive, whose standing, in memory only, is of that run alone."""
    measurements = defaultdict(list)
    for each in Measurement.objects.filter(run__in=runs):
        measurements[each.run_id].append(each)
    return [_drive_as_in(run, measurements[run.pk]) for run in runs]


def _drive_as_in(run: Run, measurements: Sequence[Measurement]) -> Drive:
    sound = defaultdict(list)
    for each in measurements:
        each.run = run
        if each.position == run.judged_position and run.status != Status.UNRANKED:
            sound[RANKED_TEST].append(each)
        for test in compared_in(each, run.findings.get("block_sizes")):
            sound[test].append(each)
    drive, published = copy(run.drive), run.drive.standing
    drive.standing = standing = Standing(
        drive=drive,
        status=run.status,
        tier=TIERS[run.status],
        rated_bytes_per_second=run.at_most_bytes_per_second,
        failed_units=published.failed_units,
    )
    set_figures(standing, {test: like_for_like(steps, test) for test, steps in sound.items()})
    set_price(standing, published.price, published.site_price)
    return drive


def labels_of(runs: Sequence[Run]) -> list[str]:
    """What differs between the runs of one drive. A drive's only run gets its date."""
    labels: dict[Run, str] = {}
    for drive_id in {run.drive_id for run in runs}:
        alike = [run for run in runs if run.drive_id == drive_id]
        labels |= zip(alike, _telling_apart(alike), strict=True)
    return [labels[run] for run in runs]


def _telling_apart(runs: Sequence[Run]) -> list[str]:
    def differs(fact: Callable[[Run], str]) -> bool:
        return len(set(map(fact, runs))) > 1

    def labels() -> list[str]:
        return [", ".join(filter(None, (fact(run) for fact in facts))) for run in runs]

    # One word on the computer is enough, and its controller says more than its name.
    facts = [*filter(differs, [_firmware]), *[*filter(differs, [_controller, _host])][:1]]
    for fact in (_host, _date, _number):
        if all(labels()) and len(set(labels())) == len(runs):
            break
        if fact not in facts and (differs(fact) or (len(runs) == 1 and fact is _date)):
            facts.append(fact)
    return labels()


def _short(text: str) -> str:
    return Truncator(text).chars(MAX_LABEL_CHARACTERS)


def _firmware(run: Run) -> str:
    return f"firmware {_short(run.firmware)}" if run.firmware else ""


def _controller(run: Run) -> str:
    return _short(run.controller) or ("behind RAID" if run.behind_raid else "")


def _host(run: Run) -> str:
    return f"on {_short(run.host.name)}" if run.host else ""


def _date(run: Run) -> str:
    return f"{run.measured_at.day} {run.measured_at:%b %Y}"


def _number(run: Run) -> str:
    return f"run {run.pk}"
