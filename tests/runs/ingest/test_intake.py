import hashlib
import random
import tarfile

import pytest
from django.core.management import CommandError, call_command

from runs.fio.records import InputError
from runs.ingest import intake, raw_files
from runs.models import Host, Measurement, RawFile, Run
from tests.archives import tarred, zipped
from tests.catalog import make_drive, make_run, standing
from tests.logs import FIO_OUTPUT, LOG_NAME, cliff_log, fio_files

pytestmark = pytest.mark.django_db
FILES = fio_files("device-cliff")


def test_raw_files_are_kept_unchanged_with_checksums():
    stored = {each.name: each for each in make_run(make_drive(), FILES).files.all()}
    assert {name: each.file.read() for name, each in stored.items()} == FILES
    assert stored["job.fio"].sha256 == hashlib.sha256(FILES["job.fio"]).hexdigest()


def test_the_same_files_in_any_packing_make_no_second_run(stored_files):
    drive = make_drive()
    first = make_run(drive, FILES)
    assert make_run(drive, {"again.zip": zipped(FILES)}) == first
    assert make_run(drive, FILES | {".DS_Store": b"\0"}) == first
    assert len(stored_files()) == len(FILES)
    assert make_run(make_drive("Two"), FILES) != first


def test_a_folder_of_many_files_is_kept_as_one_zip_and_reads_the_same(monkeypatch):
    monkeypatch.setattr(raw_files, "MAX_LOOSE_FILES", 3)
    run = make_run(make_drive(), FILES)
    before = run.measurements.get().figures
    call_command("reanalyse")
    assert [each.name for each in run.files.all()] == ["files.zip"]
    assert run.measurements.get().figures == before | {"file": "files.zip/result.json"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"1000, 4", "is cut short"),
        (random.Random(0).randbytes(999), "is binary data"),
        (tarred(FILES | {"../../x": b"x"}), "leads outside its folder"),
        (tarred(FILES, link=tarfile.LNKTYPE), "holds a link"),
    ],
    ids=["empty", "truncated", "binary", "escaping path", "link"],
)
def test_a_bad_file_is_named_and_nothing_is_stored(content, cause, tmp_path, stored_files):
    (tmp_path / LOG_NAME).write_bytes(content)
    with pytest.raises(CommandError, match=f"{LOG_NAME}: .*{cause}"):
        call_command("import_runs", "--drive", make_drive().slug, "--host", "new", tmp_path)
    assert (Run.objects.count(), Host.objects.count(), stored_files()) == (0, 0, [])


def test_an_unsafe_archive_beside_good_files_is_not_stored():
    run = make_run(make_drive(), {LOG_NAME: cliff_log(), "bad.zip": zipped({"../x": b"x"})})
    assert [each.name for each in run.files.all()] == [LOG_NAME]
    assert (run.skipped[0]["file"], run.skipped[0]["stored"]) == ("bad.zip", False)


def test_a_failure_while_storing_leaves_nothing(monkeypatch, stored_files):
    def fail(*_):
        raise InputError("late")

    monkeypatch.setattr(intake, "store_result", fail)
    with pytest.raises(InputError):
        make_run(make_drive(), host="new")
    assert (Run.objects.count(), RawFile.objects.count(), stored_files()) == (0, 0, [])


def test_measured_files_cannot_join_a_simulated_drive():
    with pytest.raises(CommandError, match="simulated and real data never mix"):
        call_command(
            "import_runs", "--drive", make_drive(simulated=True).slug, FIO_OUTPUT / "stall"
        )


def test_reanalysis_restores_figures_under_the_same_ids():
    drive = make_drive()
    measurement = make_run(drive).measurements.get()
    Measurement.objects.update(figures={}, series_blob=None)
    call_command("reanalyse")
    assert Measurement.objects.get(pk=measurement.pk).figures == measurement.figures
    assert standing(drive).sustained_bytes_per_second == pytest.approx(50e6, rel=1e-4)


def test_a_damaged_raw_file_fails_reanalysis_and_keeps_the_figures(stored_files):
    run = make_run(make_drive())
    stored_files()[0].write_bytes(cliff_log(slow=60))
    with pytest.raises(CommandError):
        call_command("reanalyse")
    run.refresh_from_db()
    assert (run.state, run.ranked) == ("done", True)
    assert "does not match its checksum" in run.error
