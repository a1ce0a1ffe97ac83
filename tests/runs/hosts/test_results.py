"""The result route: what the site says it holds, and completing what 0.1.0 stored in part."""

import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.hosts import results
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.raw_files import damage
from runs.models import RawFile, Run
from runs.workloads.conditions import Conditions
from tests.logs import LOG_NAME, cliff_log, sources_of
from tests.runs.hosts.steps import NONCE, fresh

LOG = cliff_log()
FILES = {"job.fio": b"[job]\nrw=write\nbs=1M\n", "empty.txt": b"", LOG_NAME: LOG}
CHECKSUMS = {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()}
PARTS = {
    "no file": {},
    "one file": {"job.fio": FILES["job.fio"]},
    "the last file cut": FILES | {LOG_NAME: LOG[: len(LOG) // 10]},
    "the last file empty": FILES | {LOG_NAME: b""},
}


@pytest.fixture
def send(worker, running, django_capture_on_commit_callbacks):
    """Sends a result, lets it be analysed, and returns the checksums in the reply."""

    def send(files, outcome="done", error=""):
        body = {"nonce": NONCE, "outcome": outcome, "error": error, "conditions": "{}"}
        body["files"] = [SimpleUploadedFile(*each) for each in files.items()]
        with django_capture_on_commit_callbacks(execute=True):
            reply = worker.post(f"/api/v1/worker/runs/{running.pk}/result/", body, "multipart")
        assert reply.status_code == 202, reply.text
        analyse_run(running.pk)
        return {each["name"]: each["sha256"] for each in reply.json()["files"]}

    return send


def everything():
    return list(Run.objects.values()), list(RawFile.objects.values())


def test_the_reply_names_what_is_held_and_a_repeat_changes_nothing(send, stored_files):
    assert send(FILES) == CHECKSUMS
    before = everything(), stored_files()
    assert send(FILES) == CHECKSUMS
    assert (everything(), stored_files()) == before


@pytest.mark.parametrize("part", PARTS)
def test_a_whole_result_completes_a_part_of_itself(send, running, stored_files, part):
    send(PARTS[part])
    assert not fresh(running).ranked
    Run.objects.update(firmware="corrected since")
    assert send(FILES) == CHECKSUMS
    assert (fresh(running).state, running.error, running.ranked) == ("done", "", True)
    assert running.sustained_bytes_per_second == pytest.approx(50e6, rel=0.02)
    assert (running.firmware, len(stored_files())) == ("corrected since", len(FILES))
    assert not any(map(damage, running.files.all()))


def test_a_repeat_restores_a_file_that_storage_has_lost(send, running, stored_files):
    send(FILES)
    stored_files()[0].unlink()
    assert send(FILES) == CHECKSUMS
    assert [damage(each) for each in running.files.all()] == [None] * len(FILES)


def test_a_completed_result_keeps_the_workers_account(send, running):
    send({}, "cancelled", "The worker was stopped.")
    send(FILES, "cancelled", "The worker was stopped.")
    assert (fresh(running).state, running.error) == ("cancelled", "The worker was stopped.")
    assert running.status == "provisional"


@pytest.mark.parametrize(
    "other", [*PARTS.values(), FILES | {LOG_NAME: cliff_log(slow=10), "more.txt": b"x"}]
)
def test_nothing_else_replaces_a_stored_result(send, other):
    send(FILES)
    before = everything()
    assert send(other) == CHECKSUMS
    assert everything() == before


@pytest.mark.parametrize("part", [None, "one file"])
def test_of_two_results_at_once_one_is_stored(send, running, stored_files, monkeypatch, part):
    if part:
        send(PARTS[part])
    storing = results.storing

    def overtaken(sources):
        monkeypatch.setattr(results, "storing", storing)
        results.record_result(Run.objects.get(), "done", "", Conditions(), sources_of(FILES))
        return storing(sources)

    monkeypatch.setattr(results, "storing", overtaken)
    assert send(FILES) == CHECKSUMS
    assert (fresh(running).files.count(), len(stored_files())) == (len(FILES), len(FILES))
    assert running.ranked
