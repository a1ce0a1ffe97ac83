"""The protocol, with runs that end before fio would start."""

import pytest


@pytest.mark.parametrize(
    "changes, reason",
    [
        ({"workload": "[job]\nexec_prerun=true"}, "does not know the workload"),
        ({"device": "/dev/null"}, "no device of that name"),
        ({"device": ["bay1"]}, "device is not text"),
        ({"id": 99}, "another run"),
        ({"rest_seconds": -1}, "rest_seconds is not a whole number"),
        ({"duration_seconds": "1\nexec_prerun=true"}, "duration_seconds is not a whole number"),
        ({"duration_seconds": 10**9}, "duration_seconds is not a whole number"),
        ({"pause_seconds": [1] * 6}, "pause_seconds is not a list"),
        ({"pause_seconds": ["1\nexec_prerun=true"]}, "pause_seconds is not a list"),
        ({"pause_seconds": 10}, "pause_seconds is not a list"),
        ({"duration_seconds": True}, "duration_seconds is not a whole number"),
    ],
)
def test_a_claim_out_of_bounds_is_refused(site, make_host, changes, reason):
    run_id = site.add_run("sequential-read", "bay1")
    site.runs[run_id] |= changes
    make_host().run_benchmark(run_id)
    assert site.results[run_id].outcome == "failed"
    assert reason in site.results[run_id].error


def test_a_lost_claim_reply_is_asked_for_again_with_the_same_nonce(site, make_host):
    site.faults["claim"] = [502, 429]
    make_host().run_benchmark(site.add_run("sequential-read", "bay1"))
    assert site.claims[1] == [site.results[1].nonce] * 3


def test_a_run_that_is_unknown_or_taken_is_dropped(site, make_host):
    site.nonces[site.add_run("sequential-read", "bay1")] = "another worker's"
    host = make_host()
    for run_id in (1, 2):
        host.run_benchmark(run_id)
    host.report()
    assert not site.results and site.reports[0]["busy_run_ids"] == []


@pytest.mark.parametrize("status", [302, 401, 429, 503])
def test_a_result_stays_spooled_and_busy_until_it_is_accepted(site, make_host, status):
    site.faults["result"] = [status]
    make_host().run_benchmark(site.add_run("sequential-read", "bay1"))
    restarted = make_host()
    restarted.report()
    restarted.send_results()
    restarted.report()
    assert [report["busy_run_ids"] for report in site.reports] == [[1], []]
    assert not any((restarted.config.state_dir / "kept").iterdir())


def test_a_result_that_the_site_refuses_is_kept_aside(site, make_host, caplog):
    site.faults["result"] = [400]
    host = make_host()
    host.run_benchmark(site.add_run("sequential-read", "bay1"))
    assert host.spool.run_ids() == set()
    assert len(list(host.config.state_dir.glob("kept/1-*/result.json"))) == 1
    assert "HTTP 400" in caplog.text
