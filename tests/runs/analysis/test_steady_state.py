from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.analysis.findings import find, speed_sentences
from runs.workloads.rounds import is_steady
from tests.invented_reports import job, report, rounds
from tests.logs import analyse

FIO_OUTPUT = Path(__file__).parents[2] / "fio_output"


def found_in(files):
    return find(analyse(files))["steady_state"]


def with_fios_rule(attained, iops_mean, seconds=20):
    entry = job(
        "w", "randwrite", iodepth=32, seconds=seconds, time_based=1, runtime=60, ss="iops:2%"
    )
    return entry | {"steadystate": {"attained": attained, "data": {"iops_mean": iops_mean}}}


@pytest.mark.parametrize(
    ("iops", "steady"),
    [
        ([100] * 4, False),
        ([900, *[100] * 5], True),
        ([100, 109, 91, 109, 100], True),
        ([100, 112, 88, 112, 100], False),
        ([104, 102, 100, 98, 96], True),
        ([106, 103, 100, 97, 94], False),
        ([94, 97, 100, 103, 106], False),
        ([0] * 5, False),
    ],
)
def test_the_rule_bounds_the_range_and_the_drift_of_five_rounds(iops, steady):
    assert is_steady(iops) == steady


@given(st.floats(10, 1e6), st.floats(0.5, 0.97))
def test_a_drive_that_keeps_slowing_is_never_steady(fresh, kept):
    assert not is_steady([fresh * kept**number for number in range(25)])


def test_settled_is_the_mean_of_the_last_five_rounds():
    found = found_in(rounds(60_000, 30_000, 20_000, 15_000, 12_000, 9000, 9200, 9100, 9000, 9200))
    assert (found["reached"], found["rounds"], found["round_seconds"]) == (True, 10, 60)
    assert (found["iops"], found["fresh_iops"]) == pytest.approx((9100, 60_000))
    assert found["latency_seconds"] == pytest.approx(32 / 9100)
    assert found["fresh_latency_seconds"] == pytest.approx(32 / 60_000)


def test_a_drive_that_never_settles_has_no_settled_figure():
    findings = find(analyse(rounds(*[9000, 5000] * 12, 9000)))
    found = findings["steady_state"]
    assert (found["reached"], found["iops"], found["latency_seconds"]) == (False, None, None)
    assert "had not settled after 25 rounds" in next(speed_sentences(findings))


def test_a_round_that_was_cut_off_does_not_complete_the_five():
    cut = job("steady-state-round-5", "randwrite", iodepth=32, seconds=9, time_based=1, runtime=60)
    found = found_in(rounds(*[10_000] * 4) | {"cut.json": report(cut)})
    assert (found["reached"], found["rounds"]) == (False, 4)


@pytest.mark.parametrize("number", [1, 4])
def test_a_round_at_the_cpus_limit_gives_no_figure(number):
    measurements = analyse(rounds(50_000, *[10_000] * 5))
    measurements[number - 1]["warnings"] = [{"code": "cpu_bound", "message": ""}]
    found = find(measurements)["steady_state"]
    assert (found and (found["fresh_iops"], found["iops"])) == {1: (None, 10_000), 4: None}[number]


def test_fios_own_result_is_read_from_its_json():
    found = found_in({"result.json": (FIO_OUTPUT / "steadystate/result.json").read_bytes()})
    assert (found["method"], found["reached"], found["iops"]) == ("fio", True, 234)


def test_fios_window_is_reported_and_not_the_whole_jobs_mean():
    found = found_in({"w.json": report(with_fios_rule(1, 4000))})
    assert (found["iops"], found["latency_seconds"]) == pytest.approx((4000, 32 / 4000))


@pytest.mark.parametrize(("seconds", "codes"), [(60, []), (20, ["interrupted"])])
def test_a_job_that_fio_did_not_find_steady_has_no_settled_figure(seconds, codes):
    measurements = analyse({"w.json": report(with_fios_rule(0, 4000, seconds))})
    found = find(measurements)["steady_state"]
    assert (found["reached"], found["iops"]) == (False, None)
    assert [each["code"] for each in measurements[0]["warnings"]] == codes


@pytest.mark.parametrize(
    ("other", "expected"),
    [((1, 3000), (True, 7000)), ((0, 3000, 60), (False, None)), ((1, 9000, 40), None)],
)
def test_jobs_that_fio_judged_apart_must_all_settle_together(other, expected):
    found = found_in({"w.json": report(with_fios_rule(1, 4000), with_fios_rule(*other))})
    assert (found and (found["reached"], found["iops"])) == expected
