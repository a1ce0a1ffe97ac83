import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.workloads.definitions import (
    SUITES,
    WORKLOADS,
    fill_fraction_of,
    pause_of,
    workload_naming,
)
from runs.workloads.steps import LAYOUT_JOB, MIB, Discard, Job, Rest, Settings, Workload


def test_the_suites():
    assert len(SUITES["full-suite"]) == 11
    assert SUITES["suite"] == SUITES["full-suite"][:5]


def test_recovery_writes_the_same_fifth_after_each_pause():
    steps = WORKLOADS["cache-recovery"].steps(Settings(rest_seconds=7, pause_seconds=(18, 2)))
    assert steps == (
        Discard(),
        Rest(7),
        Job("cache-recovery-start", "write", MIB, 32, end_percent=50),
        Rest(18, is_pause=True),
        Job("cache-recovery-1-rewrite-after-18s", "write", MIB, 32, end_percent=20),
        Rest(2, is_pause=True),
        Job("cache-recovery-2-rewrite-after-2s", "write", MIB, 32, end_percent=20),
    )


@given(size_bytes=st.integers(MIB, 30 * 10**12))
def test_parts_meet_and_end_at_the_last_whole_block(size_bytes):
    end_bytes = 0
    for step in WORKLOADS["cache-by-fill"].steps(Settings()):
        if isinstance(step, Job):
            assert step.offset_bytes(size_bytes) == end_bytes
            end_bytes += step.span_bytes(size_bytes)
    assert end_bytes == size_bytes // MIB * MIB


def test_fill_and_pause_are_read_back_from_job_names():
    fills = [fill_fraction_of(job.name) for job in WORKLOADS["cache-by-fill"].jobs]
    pauses = [pause_of(job.name) for job in WORKLOADS["cache-recovery"].jobs]
    assert fills == [0, 0.5, 0.75, 0.9]
    assert pauses == [None, (1, 10), (2, 60), (3, 300), (4, 1800)]


@pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)
def test_a_job_name_leads_to_its_own_workload_or_none(workload):
    expected = workload if workload.known_by_job_names else None
    assert {workload_naming(job.name) for job in workload.jobs} == {expected}


@pytest.mark.parametrize("name", ["verify", "my-verify-read", "cache-by-fill-7", "cache-recovery"])
def test_a_similar_name_leads_nowhere(name):
    assert workload_naming(name) is None


def test_a_workload_given_as_jobs_has_steps_too():
    job = Job("mine", "write", MIB, 4, 60)
    settings = Settings(rest_seconds=5, duration_seconds=9)
    shortened = Job("mine", "write", MIB, 4, 9)
    assert Workload("a", "A", (job,), True).steps(settings) == (Discard(), Rest(5), shortened)
    assert Workload("a", "A", (job,)).steps(Settings(directory=True)) == (LAYOUT_JOB, job)
