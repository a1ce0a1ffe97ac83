import numpy as np
import pytest

from runs.analysis.curves.latency import whole_latency
from runs.fio.records import Latency
from tests.logs import FIO_OUTPUT, analyse


def test_per_io_logs_give_exact_latency_on_each_side_of_the_cliff():
    latencies_ms = np.concatenate((np.full(5000, 2), np.tile([10] * 49 + [300], 50)))
    rows = zip(latencies_ms.cumsum(), latencies_ms, strict=True)
    log = "".join(f"{at_ms}, {ms * 10**6}, 1, 1048576, 0\n" for at_ms, ms in rows)
    curve = analyse({"run_lat.1.log": log.encode()})[0]["curve"]
    before, after = curve["latency_before_cliff_seconds"], curve["latency_after_cliff_seconds"]
    assert (before["mean"], before["max"]) == pytest.approx((0.002, 0.002))
    assert (after["mean"], after["p50"], after["p99"]) == pytest.approx(
        (0.0158, 0.01, 0.3), rel=0.03
    )
    assert (after["max"], after["mean_source"]) == (0.3, "per_io")


def test_no_percentile_exceeds_the_maximum():
    log = "".join(f"{n * 50}, {100_000 + n}, 1, 4096, 0\n" for n in range(12_000))
    latency = analyse({"run_lat.1.log": log.encode()})[0]["write"]["latency_seconds"]
    assert latency["p99"] <= latency["max"] == pytest.approx(112e-6, rel=1e-4)


def test_window_means_are_labelled_and_give_no_percentiles():
    curve = analyse(FIO_OUTPUT / "device-cliff")[0]["curve"]
    before, after = curve["latency_before_cliff_seconds"], curve["latency_after_cliff_seconds"]
    assert (before["mean_source"], before["p99"], before["max"]) == ("windows", None, None)
    # 32 blocks of 1 MiB wait in line at 200, then 50 MiB/s.
    assert (before["mean"], after["mean"]) == pytest.approx((32 / 200, 32 / 50), rel=0.04)


def test_percentiles_of_several_jobs_are_marked_as_estimated():
    latency = analyse(FIO_OUTPUT / "shared-log")[0]["write"]["latency_seconds"]
    assert latency["percentiles_estimated"]
    assert latency["p50"] == pytest.approx(0.0041, rel=0.03)


@pytest.mark.parametrize(("slowest_seconds", "p99"), [(90, None), (17.0, 17.0)])
def test_a_percentile_past_fios_top_bin_is_unknown(slowest_seconds, p99):
    reported = Latency(9, slowest_seconds, {50: 5.0, 99: 17.11276032}, "lat")
    found = whole_latency(reported, None)
    assert (found["p50"], found["p99"]) == (5.0, p99)
