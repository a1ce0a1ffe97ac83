"""What the benchmarks report, from given times. Nothing is timed here."""

from math import inf

from benchmarks.overhead import is_near_one
from benchmarks.processes import Cost, median_costs
from benchmarks.report import faster, within
from benchmarks.rounds import Rounds


def test_one_lucky_round_does_not_meet_a_target():
    ours, theirs = iter([2, 1, 2.5]), iter([40, 40, 40])
    costs = median_costs(lambda: Cost(next(ours)), lambda: Cost(next(theirs)), rounds=3)
    row = faster("work", *(each.cpu_seconds for each in costs), at_least=25)
    assert (row.figure, row.ratio) == ("2.00 s (1.00 to 2.50)", "20.0× less (16.0 to 40.0)")
    assert not row.met


def test_a_ratio_is_taken_within_each_round():
    row = within("work", Rounds([1, 4, 6]), Rounds([2, 1, 6]), at_most=1.5)
    assert (row.ratio, row.met) == ("1.00× (0.50 to 4.00)", True)


def test_the_medians_interval_leaves_out_only_as_many_rounds_as_chance_explains():
    assert Rounds(range(1, 16)).median_interval == (4, 12)
    assert Rounds(range(1, 101)).median_interval == (40, 61)
    assert Rounds(range(5)).median_interval == (-inf, inf)


def test_an_overhead_is_judged_only_if_all_of_its_interval_agrees():
    intervals = [(0.995, 1.005), (0.98, 1.005), (0.9, 1.1), (0.9, 0.98), (1.02, 1.1)]
    assert [is_near_one(*each) for each in intervals] == [True, None, None, False, False]
