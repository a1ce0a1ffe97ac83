from runs.analysis.descriptions import verdict
from tests.logs import MB, curve_of, steps

CLIFF = steps((20, 500), (200, 50))


def test_an_empty_drive_is_claimed_only_where_known():
    assert verdict(curve_of(CLIFF), None).startswith("When empty, writes 10 GB at 500 MB/s")
    assert verdict(curve_of(CLIFF), None, from_empty=False) == (
        "Writes 10 GB at 500 MB/s, then 50 MB/s."
    )


def test_a_short_run_without_a_cliff_is_not_held_against_the_hard_drive():
    assert verdict(curve_of([500] * 20), 200 * MB, covered_drive=False) == (
        "When empty, writes 10 GB at 500 MB/s with no cliff, but may never have left its cache."
    )
    assert "a quarter of" in verdict(curve_of(CLIFF), 200 * MB, covered_drive=False)


def test_waves_give_no_cache_size():
    assert verdict(curve_of(CLIFF), 90 * MB, waves=True).startswith(
        "When empty, writes 20 GB in waves, at 90.9 MB/s on average: about the hard drive's speed"
    )
