"""The sentences under a chart: what is missing, how it was measured, and by whom."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from runs.analysis.descriptions import describe_workload
from runs.analysis.measured import Measured


def missing_note(what: str, labels: Iterable[str]) -> list[str]:
    names = "; ".join(labels)
    return [f"No {what}: {names}."] if names else []


def conditions_note(measurements: Mapping[str, Measured], *, by_depth: bool = True) -> list[str]:
    """Names the workload and the host, and says so where one chart holds unlike ones."""
    workloads = {
        label: describe_workload(each.figures, with_depth=by_depth)
        for label, each in measurements.items()
    }
    hosts = {label: each.provenance.host or "not recorded" for label, each in measurements.items()}
    return [
        *_shared("Workload", workloads),
        *_shared("Host", hosts),
        *_dates(measurements.values()),
    ]


def _dates(measurements: Iterable[Measured]) -> list[str]:
    days = sorted({day for each in measurements if (day := each.provenance.measured_on)})
    ends = dict.fromkeys(f"{day.day} {day:%b %Y}" for day in days[:1] + days[-1:])
    return [f"Dated {' to '.join(ends)}."] if days else []


def _shared(what: str, values: Mapping[str, str]) -> list[str]:
    commonest = [value for value, _ in Counter(values.values()).most_common(1)]
    odd = [f"{label}: {value}." for label, value in values.items() if value not in commonest]
    if odd:
        return [f"{what}s differ.", *odd, f"Otherwise: {commonest[0]}."]
    return [f"{what}: {value}." for value in commonest]


def caveats_and_credits(shown: Mapping[str, Sequence[Measured]]) -> list[str]:
    """Each once, naming the lines that it concerns unless that is all of them."""
    concerned: dict[str, dict[str, None]] = defaultdict(dict)
    for label, steps in shown.items():
        for provenance in (step.provenance for step in steps):
            for caveat in provenance.caveats:
                concerned[caveat["message"]][label] = None
            if provenance.credit:
                concerned[f"{provenance.credit}."][label] = None
    return [
        sentence if len(labels) == len(shown) else f"{'; '.join(labels)}: {sentence}"
        for sentence, labels in concerned.items()
    ]
