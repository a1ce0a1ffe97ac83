"""Was it the cache, or heat?"""

import pytest

from drives.units import GB
from runs.analysis.descriptions import cache_cell, cache_title, verdict
from runs.analysis.figures import cache_bytes, with_every_key
from runs.analysis.findings import find
from runs.analysis.rules.against_catalog import against_catalog
from runs.analysis.rules.caveats import is_hindered
from runs.analysis.rules.evidence import Evidence
from runs.analysis.rules.validity import Status, judge_run
from runs.fio.temperature_log import FILE_NAME
from runs.workloads.conditions import Conditions
from tests.logs import analyse, codes
from tests.temperatures import (
    PINNED,
    WARMING,
    overheating,
    readings,
    throttling_from,
    write_files,
)

COOLS = {0: 35, 60: 78, 100: 78, 150: 55}
CASES = {
    "throttles at the fall": (readings(PINNED, limit=82, **throttling_from(99)), "heat"),
    "throttles though its sensor is cool": (readings(WARMING, **throttling_from(99)), "heat"),
    "passes its own limit at the fall": (readings(PINNED, limit=78), "heat"),
    "throttles harder at the fall": (
        readings(PINNED, **throttling_from(40), heavy_throttles={99: 3, 100: 4}),
        "heat",
    ),
    "cool": (readings(WARMING), "cache"),
    "cool, read once a minute": (readings(WARMING, every=60), "cache"),
    "warm, but far from its own limit": (readings({0: 35, 100: 72}, limit=85), "cache"),
    "throttles only later": (readings({0: 35, 300: 80}, **throttling_from(300)), "cache"),
    "hot, then slow though cool": (readings(COOLS, limit=82), "cache"),
    "over its limit for long, then slow though cool": (readings(COOLS, limit=75), "cache"),
    "hot, with working counters that stand still": (
        readings(PINNED, limit=82, light_throttles={0: 7}),
        "cache",
    ),
    "hot, with no counters": (readings(PINNED, every=60), "hot"),
    "hot, with counters that never counted": (readings(PINNED, light_throttles={0: 0}), "hot"),
    "throttling long before": (readings(PINNED, **throttling_from(40)), "hot"),
    "throttling began just after": (readings(PINNED, **throttling_from(110)), "hot"),
    "throttling began some time that minute": (
        readings(PINNED, every=60, **throttling_from(99)),
        "hot",
    ),
    "throttles at the fall, then slow though cool": (
        readings(COOLS, light_throttles={99: 0, 100: 1}),
        "hot",
    ),
    "no readings": ((), "unknown"),
    "readings end before the fall": (readings(WARMING, until=90), "unknown"),
    "readings far from the fall": (readings(WARMING, every=300), "unknown"),
    "a sensor that never moves": (readings({0: 40}, every=60), "unknown"),
}


@pytest.mark.parametrize(("heat", "answer"), CASES.values(), ids=CASES)
def test_cause(heat, answer):
    """`hot` is an unknown cause that may well be heat."""
    curve = analyse(write_files(heat))[0]["curve"]
    assert curve["cliff"]["cause"] == answer.replace("hot", "unknown")
    assert (curve["cliff"]["at_bytes"] is None) == (answer == "heat")
    shown = {"cache": "50 GB", "unknown": "50 GB (likely)"}.get(answer, "Unknown")
    assert cache_cell(curve) == shown
    assert (cache_bytes(curve) is None) == (shown == "Unknown")
    assert (cache_title(curve) == "Likely cache") == (answer == "unknown")


def test_a_cool_drive_whose_speed_comes_back_has_not_proved_a_cache():
    stretches = ((100, 500), (200, 100), (100, 500))
    cliff = analyse(write_files(readings(WARMING), stretches))[0]["curve"]["cliff"]
    assert (cliff["cause"], cliff["was_hot"]) == ("unknown", False)


def test_heat_is_said_and_counts_against_the_run():
    [figures] = analyse(overheating())
    assert figures["temperature"] == {
        "start_celsius": 35,
        "highest_celsius": 78,
        "overheated": True,
    }
    assert verdict(figures["curve"], None, from_empty=False) == (
        "Writes at 500 MB/s until it overheats, then 100 MB/s. Cooling may help."
    )
    validity = judge_run(Evidence([figures], 80 * GB))
    assert validity.status == Status.RANKED
    assert codes(validity.caveats) == {"heat"}
    assert is_hindered(validity.caveats, "sustained-write")


def test_a_short_write_that_heat_slowed_may_still_be_in_its_cache():
    hot, cool = analyse(overheating()), analyse(write_files(readings(WARMING)))
    assert judge_run(Evidence(cool, 1000 * GB)).status == Status.PROVISIONAL
    assert judge_run(Evidence(hot, 1000 * GB)).status == Status.UNRANKED
    assert against_catalog(cool[0], cool[0])["outcome"] == "as_measured"
    for pair in ((hot[0], cool[0]), (cool[0], hot[0])):
        assert "cannot be compared: heat" in against_catalog(*pair)["sentence"]


@pytest.mark.parametrize("stretches", [((100, 500), (300, 100)), ((400, 100),)])
def test_a_part_that_overheated_has_no_cache_size(stretches):
    cool = write_files(readings(WARMING), name="cache-by-fill-0")
    hot = overheating(name="cache-by-fill-50", stretches=stretches)
    files = cool | hot | {FILE_NAME: cool[FILE_NAME] + hot[FILE_NAME].partition(b"\n")[2]}
    assert [part["fill_fraction"] for part in find(analyse(files))["cache_by_fill"]] == [0]
    assert len(find(analyse(files | {FILE_NAME: cool[FILE_NAME]}))["cache_by_fill"]) == 2


def test_figures_stored_before_causes_have_an_unknown_one():
    [figures] = analyse(write_files())
    old = {name: each for name, each in figures.items() if name != "temperature"}
    cliff = figures["curve"]["cliff"]
    old["curve"] = figures["curve"] | {
        "cliff": {name: cliff[name] for name in ("at_bytes", "at_seconds", "fall_fraction")}
    }
    assert with_every_key(old) == figures


def shingled_note(stretches=((100, 180), (300, 40)), recording="unknown", **conditions):
    figures = analyse(write_files(stretches=stretches))
    hard_drive = {"is_hard_drive": True, "recording": recording} if recording else {}
    caveats = judge_run(Evidence(figures, 30 * GB, Conditions(**conditions), **hard_drive)).caveats
    return next((each["message"] for each in caveats if each["code"] == "shingled"), None)


def test_a_hard_drive_that_falls_is_probably_shingled():
    assert "probably shingled" in shingled_note()
    assert "says CMR, but" in shingled_note(recording="cmr")
    assert shingled_note(target="file")


def test_other_falls_are_not_called_shingled():
    assert not shingled_note(recording=None)
    assert not shingled_note(((400, 180),))
    assert not shingled_note(behind_raid=True)
    assert not shingled_note(((10, 550), (300, 180)))
    assert not shingled_note(((100, 180), (300, 100)), target="file")
