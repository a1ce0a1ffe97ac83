import csv
import io
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from drives.models import Drive
from runs.ingest.archive.folder_dates import date_in
from runs.ingest.corrections import save_correction
from runs.management.commands import import_archive
from runs.models import Run
from tests.archives import tarred
from tests.catalog import make_drive, standing
from tests.invented_reports import sweep
from tests.logs import FIO_OUTPUT, LOG_NAME, analyse, cliff_log, fio_files, without_files

pytestmark = pytest.mark.django_db


def write(files, under="tree"):
    for name, content in files.items():
        (path := Path(under, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def log(slow):
    return {LOG_NAME: cliff_log(slow=slow, slow_seconds=10_000 // slow)}


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output, stderr=output)
    return output.getvalue()


def imported(*options):
    return command("import_archive", *options, "tree")


def stored():
    return sorted((run.drive.model, *run.tests) for run in Run.objects.all())


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def drives():
    write(log(50), "tree/TESTCO_A100/sdb/1m")
    write(sweep("randread") | sweep("randwrite", depths=[3, 5]), "tree/TESTCO_A100/sdb/4k")
    write({"TESTCO_B200.tgz": tarred(log(100)), "TESTCO_A100/smart.txt": b"Serial: 123\n"})
    return make_drive("A100"), make_drive("B200")


def test_each_drive_and_test_is_a_run_with_its_own_figures(drives):
    said = imported("--host", "desk", "--no-trimmed", "--credit", "A tester")
    tests = ["random-read", "random-write", "sustained-write"]
    assert stored() == [*(("A100", test) for test in tests), ("B200", "sustained-write")]
    speeds = [standing(drive).sustained_bytes_per_second for drive in drives]
    assert speeds == pytest.approx([50e6, 100e6], rel=0.001)
    assert set(Run.objects.values_list("host__name", "trimmed", "credit")) == {
        ("desk", False, "A tester")
    }
    assert "[2/2] tree/TESTCO_B200.tgz" in said
    assert "Skipped tree/TESTCO_A100/smart.txt" in said
    assert not Run.objects.filter(files__name__endswith="smart.txt").exists()


def test_a_dry_run_shows_the_plan_and_stores_nothing(drives, stored_files):
    said = imported("--dry-run", "--host", "desk")
    assert "random read, 7 file(s): would be a run of Testco A100 20 GB" in said
    assert ("Runs: 4 to store" in said, stored(), stored_files()) == (True, [], [])


def test_it_carries_on_after_an_interruption(drives, monkeypatch):
    def stop_after_one(*arguments, real=import_archive.import_run):
        if Run.objects.exists():
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(import_archive, "import_run", stop_after_one)
        with pytest.raises(CommandError, match="Run it again"):
            imported()
    assert "Runs: 3 stored, 1 stored before" in imported()
    assert "Runs: 0 stored, 4 stored before" in imported()
    assert imported("--measured-at", "2020-01-02").count("not saved: --measured-at") == 4


def test_nothing_comes_back_that_was_moved_or_stored_by_import_runs(drives):
    write(sweep() | log(20), "tree/TESTCO_C300")
    command("import_runs", "--drive", make_drive("C300").slug, "tree/TESTCO_C300")
    assert "Runs: 4 stored, 2 stored before" in imported()
    moved = drives[1].runs.get()
    moved.drive = drives[0]
    save_correction(moved, ["drive"])
    assert "Runs: 0 stored" in imported()


def test_a_repeated_test_is_another_run_and_a_spread_sweep_is_one():
    drive = make_drive("A100")
    for folder, files in {
        "2021": log(50),
        "2023": log(25),
        "shallow": sweep(depths=[1, 2]),
        "deep": sweep(depths=[4]),
    }.items():
        write(files, f"tree/A100/{folder}")
    imported()
    assert sorted(run.measurements.count() for run in drive.runs.all()) == [1, 1, 3]
    assert standing(drive).runs_disagree


@pytest.mark.parametrize("faster", ["a", "b"])
def test_of_repeats_without_dates_the_slower_stands_whatever_their_names(faster):
    drive = make_drive("A100")
    for name in "ab":
        write(log(50 if name == faster else 25), f"tree/A100/run-{name}")
    assert "sustained write in run-a" in imported()
    assert standing(drive).sustained_bytes_per_second == pytest.approx(25e6, rel=0.001)


def test_logs_take_the_date_in_their_folders_name():
    drive = make_drive("A100")
    write(log(50), "tree/A100/before-2023")
    write(log(25), "tree/A100/repeat-2021")
    assert "its folder's counts: 2021-01-01" in imported()
    assert standing(drive).run.measured_at.year == 2023


@pytest.mark.parametrize(
    ("folder", "day"),
    [
        ("2019/A/20230326T1400/sdb", "2023-03-26"),
        ("a400_2023_03", "2023-03-01"),
        ("26.03.2023", "2023-01-01"),
        *((each, None) for each in ("KC2020", "2048", "2000", "2024 GB", "2024k", "Model 2022")),
    ],
)
def test_only_a_date_is_taken_for_one(folder, day):
    found = date_in(folder, Drive(model="Model 2022"))
    assert (found and str(found.date())) == day


def test_split_files_give_the_figures_that_they_give_together():
    forms = ("cliff", "interrupted", "stonewall", "short-empty-log", "two-disks", "shared-log")
    for number, form in enumerate(forms):
        write(fio_files(form), f"tree/{make_drive(f'M{number}00').model}")
    imported()
    for number, form in enumerate(forms):
        run = Run.objects.get(drive__model=f"M{number}00")
        found = [each.figures for each in run.measurements.all()]
        assert without_files(found) == without_files(analyse(FIO_OUTPUT / form)), form


def test_what_it_cannot_tell_is_left_out_and_comes_back_through_the_map():
    small, large = make_drive("A100"), make_drive("A100", capacity_bytes=10**12)
    write(log(50), "tree/TESTCO_A100")
    write(log(25), "tree/=mystery/4k")
    write(log(20), "tree/junk")
    assert "Folders without a drive: 3" in imported()
    rows = list(csv.reader(Path("archive-map.csv").read_text("utf-8-sig").splitlines()))
    assert (stored(), set(rows[2][4].split())) == ([], {small.slug, large.slug})
    rows[1][1], rows[2][1:3] = "SKIP", (small.slug, "26.03.2021")
    with Path("archive-map.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert "with --map archive-map-2.csv" in imported("--map", "archive-map.csv")
    assert str(small.runs.get().measured_at.date()) == "2021-03-26"
    assert "Runs: 0 stored, 1 stored before" in imported("--map", "archive-map-2.csv")


@pytest.mark.parametrize(
    "content",
    [
        "My drives\n\nFOLDER;DRIVE\n;\nold disks\\X1\\;TESTCO-A100-20GB\n".encode("utf-16"),
        b"drive\tfolder\r\nTestco A100\t./Old Disks/x1\r\n",
    ],
)
def test_a_map_is_read_as_people_save_it(content):
    drive = make_drive("A100")
    write(log(50), "tree/old disks/X1/4k")
    Path("map.csv").write_bytes(content)
    imported("--map", "map.csv")
    assert drive.runs.count() == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Folder,Drive\nTESTCO_A100,nobody", "Row 2, column Drive"),
        ("Folder,Drive\nelsewhere,skip", "Row 2, column Folder"),
        ("Folder,Drive\nTESTCO_A100,skip\nTESTCO_A100,B200", "Row 3, column Folder"),
        ("Folder,Drive,Date\nTESTCO_A100,,03/04/2021", "Row 2, column Date.*could be"),
        ("Folder,Drive,Date\nTESTCO_A100,,0026-01-01", "Row 2, column Date.*year"),
        ("a,b\n1,2", "needs the columns"),
    ],
)
def test_a_wrong_map_stops_everything(drives, text, message):
    Path("map.csv").write_text(text)
    with pytest.raises(CommandError, match=message):
        imported("--map", "map.csv")
    assert stored() == []


def test_one_date_for_the_tree_does_not_replace_a_reports_own():
    write(log(50), "tree/A100")
    write(fio_files("cliff"), "tree/B200")
    undated, dated = make_drive("A100"), make_drive("B200")
    assert imported("--dry-run").count("have no date") == 1
    imported("--measured-at", "2011-02-03")
    assert [drive.runs.get().measured_at.year == 2011 for drive in (undated, dated)] == [
        True,
        False,
    ]


def test_a_damaged_archive_is_named_and_the_rest_is_stored(drives):
    Path("tree/TESTCO_B200.tgz").write_bytes(tarred(log(100))[:-20])
    assert "TESTCO_B200.tgz: is damaged" in imported()
    assert [drive.runs.count() for drive in drives] == [3, 0]


def test_a_row_does_not_take_blank_rows_or_other_drives_under_it():
    chosen, _ = make_drive("A100"), make_drive("B200")
    folders = ("", "/unknown", "/B200_1TB", "/A100/B200", "/sdb")
    for number, folder in enumerate(folders):
        write(log(20 + number), f"tree{folder}")
    Path("map.csv").write_text(f"Folder,Drive\ntree,{chosen.slug}\ntree/unknown,\ngone,\n")
    said = imported("--map", "map.csv")
    assert stored() == [("A100", "sustained-write")] * 2
    assert "Folders without a drive: 3" in said


def test_neither_command_stores_what_the_other_has():
    drive = make_drive("A100")
    write(log(50) | {"notes.txt": b"Warm day"}, "tree/A100/2021")
    write(log(25) | sweep(), "tree/A100/2023")
    command("import_runs", "--drive", drive.slug, "tree/A100/2021")
    assert "Runs: 2 stored, 1 stored before" in imported()
    said = command("import_runs", "--drive", drive.slug, "--credit", "Bo", "tree/A100/2023")
    assert (said.count("not saved: --credit"), drive.runs.count()) == (2, 3)


def test_a_moved_run_is_known_from_any_start_of_the_tree(drives):
    imported()
    moved = drives[1].runs.get()
    moved.drive = drives[0]
    save_correction(moved, ["drive"])
    Path("tree").rename("renamed")
    for start in ("renamed", "renamed/TESTCO_B200.tgz", "."):
        said = command("import_archive", start)
        assert ("Runs: 0 stored" in said, f"If it is of {drives[1]}" in said) == (True, True)


def test_a_dry_run_names_the_same_files_under_two_drives():
    for model in ("A100", "B200"):
        write(log(50), f"tree/{make_drive(model).model}")
    assert "would be a run of Testco A100 20 GB too" in imported("--dry-run")


def test_a_link_to_a_folder_is_named(drives):
    write(log(20), "elsewhere")
    Path("tree/TESTCO_A100/linked").symlink_to(Path("elsewhere").absolute())
    assert "linked: is a link to a folder" in imported("--dry-run")
    said = command("import_runs", "--drive", drives[0].slug, "tree/TESTCO_A100")
    assert "linked: is a link to a folder" in said
