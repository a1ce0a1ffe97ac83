import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.analysis.copy_time import break_even_bytes, copy_time
from runs.analysis.curves.series import Series
from tests.logs import LOG_NAME, MB, bandwidth_log, read, steps

GB = 10**9


def series_of(speeds):
    return Series.from_trace(read({LOG_NAME: bandwidth_log(speeds)}).recordings[0].trace, [])


@given(st.integers(12, 400), st.integers(100, 4900))
def test_reducing_keeps_the_bytes_a_tiny_cache_and_a_stall(points, stall_at):
    speeds = steps((4, 500), (5000, 100))
    speeds[stall_at : stall_at + 3] = 0
    reduced = Series.from_blob(series_of(speeds).to_blob()).reduced(points)
    assert len(reduced.seconds) <= points
    assert reduced.done_bytes[-1] == pytest.approx(speeds.sum() * MB, rel=1e-4)
    assert reduced.bytes_per_second[0] == pytest.approx(500 * MB, rel=1e-4)
    assert reduced.low_bytes_per_second[reduced.seconds.searchsorted(stall_at + 1)] == 0


def test_the_opening_minutes_keep_every_row():
    assert series_of(np.full(50_000, 100)).until(400).seconds.tolist() == list(range(1, 401))


def test_copy_time_is_read_off_the_curve_and_estimated_past_it():
    def copy(size_bytes):
        series = series_of(steps((20, 500), (200, 50)))
        return copy_time(
            series, size_bytes, capacity_bytes=100 * GB, final_bytes_per_second=50 * MB
        )

    assert (copy(5 * GB).seconds, copy(5 * GB).estimated) == (pytest.approx(10, 1e-4), False)
    assert copy(15 * GB).seconds == pytest.approx(120, 1e-4)
    assert (copy(30 * GB).seconds, copy(30 * GB).estimated) == (pytest.approx(420, 1e-4), True)
    assert copy(101 * GB) is None


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(20, 500), (2000, 50)], pytest.approx(12 * GB, rel=1e-3)),
        ([(20, 500), (2000, 250)], None),
        ([(2000, 50)], 0),
        ([(100, 50), (500, 900)], None),
    ],
)
def test_break_even_is_where_the_hard_drive_stays_ahead(stretches, expected):
    assert break_even_bytes(series_of(steps(*stretches)), series_of([200] * 3000)) == expected
