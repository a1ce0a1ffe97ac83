import pytest

from runs.analysis.rules.evidence import Evidence
from runs.analysis.rules.validity import Status, judge_run
from runs.workloads.conditions import Conditions
from tests.logs import FIO_OUTPUT, LOG_NAME, analyse, bandwidth_log, cliff_log, codes

GB = 10**9


def verdict(capacity_bytes=20 * GB, log=None, conditions=None, completed=True, **workload):
    measurements = analyse({LOG_NAME: log or cliff_log()})
    measurements[0]["workload"] |= workload
    return judge_run(Evidence(measurements, capacity_bytes, conditions or Conditions(), completed))


def test_a_write_of_nine_tenths_of_the_drive_is_ranked():
    assert (verdict(22 * GB).status, verdict(22 * GB).reasons) == (Status.RANKED, [])
    assert codes(verdict(22 * GB).caveats) == {"options_unknown"}


def test_a_shorter_run_past_a_cliff_is_provisional():
    assert verdict(23 * GB).status == Status.PROVISIONAL
    assert "86%" in verdict(23 * GB).reasons[0]["message"]


def test_a_short_run_inside_the_cache_says_nothing():
    assert verdict(100 * GB, bandwidth_log([500] * 20)).status == Status.UNRANKED


@pytest.mark.parametrize(
    ("workload", "code"),
    [
        ({"direct": False}, "buffered"),
        ({"writes_zeros": True}, "zeros"),
        ({"block_bytes": 65536}, "small_blocks"),
        ({"flushes": True}, "flushes"),
        ({"engine": "null"}, "no_io"),
        ({"pattern": "randwrite"}, "not_sequential_write"),
    ],
)
def test_unsound_writes_are_not_even_provisional(workload, code):
    assert (verdict(**workload).status, codes(verdict(**workload).reasons)) == ("unranked", {code})


def test_writing_one_area_over_and_over_does_not_cover_the_drive():
    assert codes(verdict(span_bytes=GB).reasons) == {"short"}


def test_a_cache_larger_than_the_drive_means_the_wrong_drive():
    assert (verdict(8 * GB).status, codes(verdict(8 * GB).reasons)) == ("unranked", {"wrong_drive"})


def test_one_pass_may_exceed_the_drive_by_15_percent_and_several_by_any():
    assert verdict(18 * GB).status == Status.RANKED
    assert (verdict(17 * GB).status, codes(verdict(17 * GB).reasons)) == (
        "unranked",
        {"wrong_drive"},
    )
    again = verdict(15 * GB, repeats=True)
    assert (again.status, "over_capacity" in codes(again.caveats)) == ("ranked", True)
    assert verdict(15 * GB, repeats=True, span_bytes=19 * GB).status == Status.UNRANKED


def test_a_write_that_began_on_a_full_drive_is_not_ranked():
    assert codes(verdict(conditions=Conditions(filled_first=True)).reasons) == {"began_full"}


def test_a_run_that_did_not_finish_is_not_ranked():
    assert codes(verdict(completed=False).reasons) == {"interrupted"}


def test_totals_without_a_curve_are_not_ranked():
    assert "no_curve" in codes(
        judge_run(Evidence(analyse(FIO_OUTPUT / "compressed-qd32"), 1)).reasons
    )


def test_caveats_do_not_block():
    conditions = Conditions(
        target="file", trimmed=False, behind_raid=True, link_below_best=True, temperatures=[(0, 74)]
    )
    found = verdict(conditions=conditions, direct=True)
    assert found.status == Status.RANKED
    assert codes(found.caveats) == {"file_target", "no_trim", "raid", "slow_link", "hot"}
