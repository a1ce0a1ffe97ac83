import io
import json
from pathlib import Path

import pytest

from runs.analysis.measure import measure
from runs.fio import temperature_log
from runs.fio.check_note import FILE_NAME, note_text
from runs.fio.limits import Limits
from runs.fio.reader import read_fio
from runs.fio.records import CheckNote
from runs.ingest.cleaning import public_copy as cleaning
from tests.invented_reports import one_job, verify
from tests.logs import LOG_NAME, cliff_log, sources_of
from tests.private_files import DIGITS, HOST, PROMPT, SERIAL, USER, files_in, leaks, planted
from tests.temperatures import overheating

FIO_OUTPUT = Path(__file__).parents[2] / "fio_output"
FOLDERS = [each for each in sorted(FIO_OUTPUT.glob("*/")) if each.name != "trim-only"]


def copied(files):
    """The copy's files, the figures that the site would show, and the originals'."""
    sources = sources_of(files)
    reading = read_fio(sources, Limits())
    with cleaning.public_copy(sources, reading, Limits(), io.BytesIO()) as copy:
        public = {each.name: each.open().read() for each in copy.sources}
    shown = list(map(measure, copy.reading.recordings))
    assert not leaks(f"{public} {shown} {copy.reading.skipped} {copy.reading.job_files}")
    return public, shown, list(map(measure, reading.recordings))


def numbers(measurements):
    return [
        each | {"name": "", "file": "", "warnings": [note["code"] for note in each["warnings"]]}
        for each in measurements
    ]


def require_a_true_copy(files):
    public, shown, original = copied(files)
    assert list(map(measure, read_fio(sources_of(public), Limits()).recordings)) == shown
    assert numbers(shown) == numbers(original)
    return public


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_copy_has_the_same_figures_and_nothing_private(folder):
    require_a_true_copy(planted(files_in(folder)))


@pytest.mark.parametrize(
    "options",
    [
        {"filename": rf"C\:\Users\{USER}\test.dat"},
        {"filename": f"trtype=tcp traddr={HOST} ns=1"},
        {"filename": f"/dev/mapper/{HOST}--vg-root:/dev/disk/by-uuid/{DIGITS}"},
        {"directory": f"/media/{USER}/{SERIAL}", "size": f"${{{USER}}}"},
        {"buffer_pattern": f"'{USER}'", "verify": USER, "wait_for": USER, USER: "1"},
    ],
)
def test_no_option_names_anything(options):
    require_a_true_copy(one_job("randread", **options))


def test_an_engine_is_not_given_by_its_path():
    public, shown, _ = copied(one_job("randread", ioengine=f"/home/{USER}/spdk/fio_plugin"))
    assert public
    assert (shown[0]["workload"]["engine"], shown[0]["workload"]["direct"]) == ("spdk", True)


def test_a_pasted_command_still_describes_its_run():
    text = (FIO_OUTPUT / "normal-text/result.txt").read_text()
    name = text.partition(": (g=")[0].split()[-1]
    command = f"{PROMPT}fio --name={name} --rw=write --direct=1 --filename=/home/{USER}/x\n"
    public = require_a_true_copy({"pasted.txt": (command + text).encode()})
    assert b"--direct=1" in public["pasted.txt"]


def test_a_log_keeps_only_numbers_and_what_its_name_says_of_the_test():
    rows = cliff_log().replace(b"\n", f", {USER}\n".encode())
    public = require_a_true_copy({f"{HOST}-randwrite_bw.1.log": rows + PROMPT.encode()})
    assert list(public) == ["name-1-randwrite_bw.1.log"]


def test_names_that_only_say_which_test_ran_stay():
    files = verify(bad_blocks=9) | {LOG_NAME: cliff_log()}
    public = require_a_true_copy({f"{USER}/{name}": text for name, text in files.items()})
    assert public.keys() == files.keys()
    assert json.loads(public["verify-read.json"])["jobs"][0]["jobname"] == "verify-read"


def test_the_note_of_check_loses_its_free_text():
    note = CheckNote(model=f"Testco {SERIAL}", doubts=(f"A loop device of {USER}",))
    files = {LOG_NAME: cliff_log(), FILE_NAME: note_text(note).encode()}
    assert FILE_NAME in require_a_true_copy(files)


@pytest.mark.parametrize("job_name", ["sustained-write", SERIAL])
def test_a_temperature_log_keeps_only_numbers(job_name):
    files = overheating(name=job_name)
    log = files[temperature_log.FILE_NAME]
    files[temperature_log.FILE_NAME] = (
        f"{SERIAL}\n{log.decode()}{HOST},0,40,,,,,,,\n{USER}".encode()
    )
    public = require_a_true_copy(files)
    assert public[temperature_log.FILE_NAME].count(b"\n") == log.count(b"\n")
    assert copied(files)[1][0]["curve"]["cliff"]["cause"] == "heat"


def test_a_copy_with_other_figures_is_not_published(monkeypatch):
    monkeypatch.setattr(cleaning, "clean_log", lambda text, *_: text.readlines()[:-9])
    public, shown, original = copied({f"{USER}/{HOST}_bw.1.log": cliff_log() + b"12"})
    assert not public
    assert numbers(shown) == numbers(original)
    assert "A log is cut short" in str(shown)


def test_fios_steady_state_in_a_text_report_is_read_and_kept():
    text = (FIO_OUTPUT / "normal-text" / "result.txt").read_text()
    line = "  steadystate  : attained=yes, bw=800KiB/s (800kB/s), iops=200, iops mean dev=0.100%\n"
    text = text.replace("\nRun status", f"{line}\nRun status")
    _, [shown], [original] = copied({"result.txt": text.encode()})
    assert shown["steady_state"] == original["steady_state"]
    assert (shown["steady_state"]["reached"], shown["steady_state"]["iops"]) == (True, 200)
