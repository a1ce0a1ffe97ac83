import pytest

from runs.workloads.definitions import WORKLOADS
from runs.workloads.estimates import Estimate, estimate
from runs.workloads.steps import MIB


@pytest.mark.parametrize(
    "name, changes, expected",
    [
        ("sustained-write", {"duration_seconds": 5}, Estimate(400, 1000 * MIB)),
        ("sustained-write", {"directory": True}, Estimate(100, 1000 * MIB)),
        ("sequential-read", {}, Estimate(360, 0)),
        ("sequential-read", {"directory": True}, Estimate(160, 1000 * MIB)),
        ("random-write", {"duration_seconds": 10}, Estimate(370, 700 * MIB)),
        ("mixed-consistency", {}, Estimate(400, 500 * MIB)),
        ("cache-by-fill", {}, Estimate(1300, 1000 * MIB)),
        ("cache-recovery", {}, Estimate(2600, 1300 * MIB)),
        ("cache-recovery", {"pause_seconds": [18]}, Estimate(388, 700 * MIB)),
        ("steady-state", {"duration_seconds": 2}, Estimate(550, 2500 * MIB)),
        ("block-sizes", {"duration_seconds": 2}, Estimate(748, 1240 * MIB)),
        ("verify", {}, Estimate(500, 1000 * MIB)),
        ("mixed-consistency", {"duration_seconds": 10}, Estimate(310, 50 * MIB)),
    ],
)
def test_estimate(name, changes, expected):
    usual = {"size_bytes": 1000 * MIB, "rest_seconds": 300, "duration_seconds": None}
    assert estimate(WORKLOADS[name], write_bytes_per_second=10 * MIB, **usual | changes) == expected
