from datetime import timedelta

import pytest
from django.utils import timezone

from runs.ingest import analysis_jobs
from runs.ingest.analysis_jobs import MAX_ATTEMPTS, analyse_run
from runs.ingest.analysis_requests import request_analysis
from runs.ingest.corrections import save_correction
from runs.ingest.intake import accept_upload
from runs.models import Run
from runs.tasks import run_periodic_tasks
from tests.catalog import make_drive, make_run, standing
from tests.logs import LOG_NAME, cliff_log, sources_of

pytestmark = pytest.mark.django_db


def upload(files=None):
    return accept_upload(Run(drive=make_drive()), sources_of(files or {LOG_NAME: cliff_log()}))[0]


def state_of(run):
    run.refresh_from_db()
    return run.state


def test_a_message_that_arrives_twice_analyses_once():
    run = upload()
    analyse_run(run.pk)
    analyse_run(run.pk)
    assert (state_of(run), run.analysis_attempts, run.ranked) == ("done", 1, True)


def test_unreadable_files_fail_with_their_cause():
    run = upload({"notes.txt": b"hello"})
    analyse_run(run.pk)
    assert state_of(run) == "failed"
    assert "notes.txt: is not a fio report" in run.error


@pytest.mark.parametrize(("outcome", "kept"), [("", ""), ("done", ""), ("cancelled", "Why.")])
def test_a_good_analysis_clears_any_error_but_the_workers(outcome, kept):
    run = upload()
    Run.objects.update(outcome=outcome, error="Why.")
    analyse_run(run.pk)
    assert (state_of(run), run.error) == (outcome or "done", kept)


def test_a_dead_analysis_is_taken_over_only_after_its_lease():
    run = upload()
    Run.objects.update(analysis_lease_until=timezone.now() + timedelta(seconds=30))
    analyse_run(run.pk)
    assert state_of(run) == "analysing"
    Run.objects.update(analysis_lease_until=timezone.now() - timedelta(seconds=1))
    analyse_run(run.pk)
    assert state_of(run) == "done"


def test_upkeep_gives_up_on_files_that_keep_killing_the_analysis():
    run = upload()
    Run.objects.update(analysis_attempts=MAX_ATTEMPTS)
    run_periodic_tasks()
    assert state_of(run) == "failed"


def test_upkeep_sends_what_the_broker_never_got(django_capture_on_commit_callbacks):
    run = upload()
    with django_capture_on_commit_callbacks(execute=True):
        run_periodic_tasks()
    assert (state_of(run), run.enqueued_at is None) == ("analysing", False)


def test_a_result_is_dropped_if_the_run_was_corrected_meanwhile(monkeypatch):
    run, analyse = upload(), analysis_jobs.analyse_sources
    monkeypatch.setattr(
        analysis_jobs, "analyse_sources", lambda *a: request_analysis(run) and analyse(*a)
    )
    analyse_run(run.pk)
    assert (state_of(run), run.measurements.count()) == ("analysing", 0)


def test_stating_the_workload_of_bare_logs_analyses_them_again():
    run = make_run(make_drive(), {"run_bw.1.log": cliff_log()})
    assert run.ranked
    run.workload = "random-write"
    save_correction(run, ["workload"])
    analyse_run(run.pk)
    assert run.measurements.get().figures["curve"]["cliff"] is None
    assert standing(run.drive).run is None


def test_a_run_may_move_and_its_old_drive_go_while_it_is_analysed(monkeypatch):
    run, analyse, right = upload(), analysis_jobs.analyse_sources, make_drive("Right")

    def move_meanwhile(*arguments):
        wrong, run.drive = run.drive, right
        save_correction(run, ["drive"])
        wrong.delete()
        return analyse(*arguments)

    monkeypatch.setattr(analysis_jobs, "analyse_sources", move_meanwhile)
    analyse_run(run.pk)
    assert (state_of(run), run.error, standing(right).run) == ("done", "", run)


def test_figures_from_before_a_new_key_serve_until_they_are_redone(client):
    run = make_run(make_drive())
    figures = run.measurements.get().figures
    del figures["file"], figures["sync"], figures["drive_label"], figures["workload"]["flushes"]
    run.measurements.update(figures=figures)
    Run.objects.update(analysis_version=1, tried_version=0)
    run.drive.prices.create(amount=25)
    run.drive.save()
    assert standing(run.drive).price_per_sustained_mb_s == pytest.approx(0.5, rel=1e-3)
    for path in (run.get_absolute_url(), run.drive.get_absolute_url(), "/api/v1/measurements/"):
        assert client.get(path).status_code == 200
    run_periodic_tasks()
    assert (state_of(run), standing(run.drive).run) == ("analysing", run)
    analyse_run(run.pk)
    assert run.measurements.get().figures["file"] == LOG_NAME


def test_an_old_run_that_cannot_be_redone_is_tried_once_and_keeps_its_figures(stored_files):
    run = make_run(make_drive())
    Run.objects.update(analysis_version=1, tried_version=0)
    stored_files()[0].unlink()
    run_periodic_tasks()
    analyse_run(run.pk)
    run_periodic_tasks()
    assert (state_of(run), run.ranked, "missing" in run.error) == ("done", True, True)
