import pytest

from runs.analysis.rules.against_catalog import against_catalog
from runs.analysis.rules.own_uses import rate_own_uses
from tests.logs import LOG_NAME, analyse, bandwidth_log, steps


def write(*stretches, **changes):
    return analyse({LOG_NAME: bandwidth_log(steps(*stretches))})[0] | changes


CHEAP = write((20, 500), (300, 100))
FALLS_TWICE = write((20, 500), (200, 250), (2000, 40))
STEADY = write((300, 500))


@pytest.mark.parametrize(
    ("own", "published", "outcome"),
    [
        (write((20, 480), (30, 90)), CHEAP, "as_measured"),
        (write((20, 500), (30, 40)), CHEAP, "much_slower"),
        (write((20, 500), (30, 250)), CHEAP, "not_comparable"),
        # Inside the cache, the same speed says nothing.
        (write((10, 500)), CHEAP, "not_comparable"),
        (write((22, 500)), CHEAP, "not_comparable"),
        (write((30, 100)), CHEAP, "much_slower"),
        (write((200, 500)), CHEAP, "not_comparable"),
        (write((3, 10)), CHEAP, "not_comparable"),
        # A short run ends before the second fall, and a fuller drive may begin with it.
        (write((20, 500), (30, 240)), FALLS_TWICE, "as_measured"),
        (write((20, 500), (30, 60)), FALLS_TWICE, "as_measured"),
        (write((20, 500), (30, 30)), FALLS_TWICE, "much_slower"),
        (write((60, 490)), STEADY, "as_measured"),
        (write((20, 500), (30, 100)), STEADY, "much_slower"),
        # Pasted text has totals and no curve.
        (write((20, 500), (100, 100), curve=None), CHEAP, "as_measured"),
        (write((20, 500), (100, 30), curve=None), CHEAP, "much_slower"),
        (write((20, 500), (30, 100), test="other"), CHEAP, "not_comparable"),
        (write((60, 10), warnings=[{"code": "io_error", "message": ""}]), CHEAP, "not_comparable"),
        (None, CHEAP, "not_comparable"),
        (CHEAP, None, "not_comparable"),
        (CHEAP, CHEAP | {"curve": None}, "not_comparable"),
    ],
)
def test_the_outcome(own, published, outcome):
    judgement = against_catalog(own, published)
    words = {
        "as_measured": "as measured",
        "much_slower": "much slower, which may mean other parts or a fuller drive",
        "not_comparable": "cannot be compared",
    }
    assert judgement["outcome"] == outcome
    assert [name for name in words if words[name] in judgement["sentence"]] == [outcome]


@pytest.mark.parametrize(
    ("speed", "depth", "outcome"),
    [(2500, 1, "not_comparable"), (2500, 32, "much_slower"), (200, 1, "much_slower")],
)
def test_a_fast_drive_is_not_blamed_for_getting_one_write_at_a_time(speed, depth, outcome):
    own = write((20, speed))
    own["workload"]["queue_depth"] = depth
    assert against_catalog(own, write((30, 6000), (300, 2000)))["outcome"] == outcome


def test_a_smaller_cache_is_named_but_is_no_slower_drive():
    judgement = against_catalog(write((6, 500), (30, 100)), CHEAP)
    assert judgement["outcome"] == "as_measured"
    assert "It fell after 3 GB, not 10 GB" in judgement["sentence"]


def test_only_a_write_that_left_the_cache_is_rated():
    assert rate_own_uses([CHEAP])["network_storage"]["rating"] == "poor"
    for unproven in (STEADY, CHEAP | {"test": "other"}):
        assert {use["rating"] for use in rate_own_uses([unproven]).values()} == {"not_measured"}
