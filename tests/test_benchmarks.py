"""What the benchmarks report, from given times. Nothing is timed here."""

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
