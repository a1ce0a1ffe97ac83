from pathlib import Path

import pytest

from drives.units import format_seconds, format_speed
from runs.analysis.rules.own_uses import rate_own_uses, size_to_try_bytes
from runs.analysis.rules.uses import RULES, SYSTEM_DISK_WRITES, LongWrite, Unit, rate_uses
from tests.invented_reports import one_job, verify
from tests.logs import LOG_NAME, analyse, bandwidth_log, curve_of, steps

MB = 10**6


def test_nothing_measured_rates_nothing():
    uses = rate_uses()
    assert list(uses) == ["big_copies", "network_storage", "databases", "system_disk"]
    assert {(use["rating"], use["figure"]) for use in uses.values()} == {("not_measured", None)}


@pytest.mark.parametrize(
    ("mb_per_second", "stall_seconds", "copies", "network"),
    [
        (400, 2, "good", "good"),
        (400, 2.1, "fair", "good"),
        (399, 0, "fair", "good"),
        (294, 0, "fair", "good"),
        (293, 0, "fair", "fair"),
        (118, 9, "fair", "fair"),
        (100, 0, "fair", "poor"),
        (99, 0, "poor", "poor"),
        (0, 0, "poor", "poor"),
    ],
)
def test_sustained_speed_rates_copies_and_network(mb_per_second, stall_seconds, copies, network):
    uses = rate_uses(write=LongWrite(mb_per_second * MB, stall_seconds))
    assert (uses["big_copies"]["rating"], uses["network_storage"]["rating"]) == (copies, network)


@pytest.mark.parametrize(
    ("seconds", "rating", "threshold"),
    [(0.001, "good", 0.001), (0.0011, "fair", 0.01), (0.01, "fair", 0.01), (0.011, "poor", 0.01)],
)
def test_sync_latency_rates_databases(seconds, rating, threshold):
    use = rate_uses(sync_p99_seconds=seconds)["databases"]
    assert (use["rating"], use["figure"], use["threshold"]) == (rating, seconds, threshold)


@pytest.mark.parametrize(
    ("read_seconds", "write", "rating"),
    [
        (0.001, LongWrite(100 * MB, 0), "good"),
        (0.001, LongWrite(100 * MB, 4), "fair"),
        (0.001, LongWrite(99 * MB, 0), "fair"),
        (0.001, LongWrite(19 * MB, 0), "poor"),
        (0.003, LongWrite(500 * MB, 0), "fair"),
        (0.012, LongWrite(500 * MB, 0), "poor"),
        (0.001, LongWrite.at_most(500 * MB), "not_measured"),
        (0.001, LongWrite.at_most(19 * MB), "poor"),
        (0.003, None, "not_measured"),
        (0.012, None, "poor"),
        (None, LongWrite(500 * MB, 0), "not_measured"),
        (None, LongWrite(19 * MB, 0), "poor"),
    ],
)
def test_a_system_disk_is_as_good_as_the_worse_of_its_reads_and_writes(read_seconds, write, rating):
    uses = rate_uses(random_read_seconds=read_seconds, write=write)
    assert uses["system_disk"]["rating"] == rating


def test_reads_alone_say_what_they_show():
    assert rate_uses(random_read_seconds=106e-6)["system_disk"]["sentence"] == (
        "A random read takes 106 µs on average, which is good. "
        "A rating needs a sustained write too."
    )


@pytest.mark.parametrize(
    ("stretches", "mb_per_second"),
    [
        ([(20, 1500), (300, 500), (100, 40)], 40),
        # Slow while it empties its cache, and then faster for good.
        ([(20, 1500), (100, 100), (300, 500)], 400),
        ([(100, 200), (100, 160), (100, 130)], 163),
    ],
    ids=["falls again", "recovers", "no cliff"],
)
def test_a_drive_that_falls_again_is_rated_on_where_it_ends_up(stretches, mb_per_second):
    write = LongWrite.of(curve_of(steps(*stretches)))
    assert write.bytes_per_second / MB == pytest.approx(mb_per_second, rel=0.02)


@pytest.mark.parametrize(
    ("speed", "copies", "network"),
    [(20, "poor", "poor"), (110, "not_measured", "poor"), (500, "not_measured", "not_measured")],
)
def test_a_write_that_may_be_all_cache_can_prove_only_poor(speed, copies, network):
    logged = {LOG_NAME: bandwidth_log(steps((30, speed)))}
    for files in (logged, one_job("write", bs=MB, iops=speed)):
        uses = rate_own_uses(analyse(files))
        assert (uses["big_copies"]["rating"], uses["network_storage"]["rating"]) == (
            copies,
            network,
        )


@pytest.mark.parametrize(
    "spoilt",
    [
        one_job("write", bs=MB, iops=20, direct=0),
        one_job("write", bs=MB, iops=20, seconds=1),
        one_job("write", bs=MB, iops=20) | verify(bad_blocks=5),
        one_job("write", bs=MB, iops=20) | one_job("randread", "r", iops=9, filename="/dev/sdy"),
    ],
    ids=["buffered", "brief", "fake", "two drives"],
)
def test_what_is_not_one_honest_drives_figure_rates_nothing(spoilt):
    assert {use["rating"] for use in rate_own_uses(analyse(spoilt)).values()} == {"not_measured"}


@pytest.mark.parametrize(
    ("written_gb", "capacity_gb", "next_gb"),
    [(1, None, 50), (30, 1000, 120), (1, 32, 16), (15, 32, None)],
)
def test_the_next_try_is_much_larger_but_within_half_the_drive(written_gb, capacity_gb, next_gb):
    size_bytes = size_to_try_bytes(written_gb * 10**9, capacity_gb and capacity_gb * 10**9)
    assert size_bytes == (next_gb and next_gb * 10**9)


def test_sentences_give_the_figure_and_what_held_the_rating_back():
    uses = rate_uses(write=LongWrite(1500 * MB, 4))
    assert uses["big_copies"]["sentence"] == (
        "Sustains 1,500 MB/s, but writing froze for 4 s; good needs no stall over 2 s."
    )
    assert "10 GbE (1,177 MB/s) too" in uses["network_storage"]["sentence"]


@pytest.mark.parametrize("rule", [*RULES.values(), SYSTEM_DISK_WRITES])
def test_the_method_page_states_each_threshold(rule):
    page = (Path(__file__).parents[3] / "templates/method.html").read_text()
    line = next(each for each in page.splitlines() if f"<dt>{rule.title}</dt>" in each)
    in_words = format_seconds if rule.unit is Unit.SECONDS else format_speed
    good, fair = line.split("; fair")
    assert f" {in_words(rule.good)}" in good
    assert f" {in_words(rule.fair)}" in fair
