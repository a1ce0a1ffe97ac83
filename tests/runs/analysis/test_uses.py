from pathlib import Path

import pytest

from drives.units import format_seconds, format_speed
from runs.analysis.uses import RULES, Unit, rate_uses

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
    uses = rate_uses(
        sustained_bytes_per_second=mb_per_second * MB, longest_stall_seconds=stall_seconds
    )
    assert (uses["big_copies"]["rating"], uses["network_storage"]["rating"]) == (copies, network)


@pytest.mark.parametrize(
    ("seconds", "rating", "threshold"),
    [(0.001, "good", 0.001), (0.0011, "fair", 0.01), (0.01, "fair", 0.01), (0.011, "poor", 0.01)],
)
def test_sync_latency_rates_databases(seconds, rating, threshold):
    use = rate_uses(sync_p99_seconds=seconds)["databases"]
    assert (use["rating"], use["figure"], use["threshold"]) == (rating, seconds, threshold)


@pytest.mark.parametrize(
    ("read_seconds", "stall_seconds", "rating"),
    [
        (0.001, 0, "good"),
        (0.001, 4, "fair"),
        (0.001, None, "not_measured"),
        (0.003, None, "fair"),
        (0.012, 0, "poor"),
    ],
)
def test_a_good_system_disk_reads_quickly_and_never_freezes(read_seconds, stall_seconds, rating):
    uses = rate_uses(random_read_seconds=read_seconds, longest_stall_seconds=stall_seconds)
    assert uses["system_disk"]["rating"] == rating


def test_sentences_give_the_figure_and_what_held_the_rating_back():
    uses = rate_uses(sustained_bytes_per_second=1500 * MB, longest_stall_seconds=4)
    assert uses["big_copies"]["sentence"] == (
        "Sustains 1,500 MB/s, but writing froze for 4 s; good needs no stall over 2 s."
    )
    assert "10 GbE (1,177 MB/s) too" in uses["network_storage"]["sentence"]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_method_page_states_each_threshold(rule):
    page = (Path(__file__).parents[3] / "templates/method.html").read_text()
    line = next(each for each in page.splitlines() if f"<dt>{rule.title}</dt>" in each)
    in_words = format_seconds if rule.unit is Unit.SECONDS else format_speed
    good, fair = line.split("; fair")
    assert f" {in_words(rule.good)}" in good
    assert f" {in_words(rule.fair)}" in fair
