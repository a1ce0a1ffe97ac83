"""A check's note decides which of its measurements may be rated."""

import json

import pytest

from runs.analysis import command
from runs.analysis.figures import faults_of
from runs.analysis.findings import find
from runs.fio.check_note import FILE_NAME, note_text
from runs.fio.doubts import MESSAGES
from runs.fio.records import CheckNote
from tests.logs import MB, analyse, codes, json_job, json_report

WRITE, SYNC, READ = ALL = ("sustained-write", "sync-write", "randread-qd1")


def check_files(note, folder="", flush_ns=3e6):
    flushes = {"sync": {"total_ios": 976, "lat_ns": {"mean": flush_ns, "N": 976}}}
    jobs = (
        json_job(WRITE, mb=380),
        json_job(SYNC, mb=4, bs="4096", fdatasync="1", fields=flushes),
        json_job(READ, mb=40, direction="read", rw="randread", bs="4096"),
    )
    files = {f"{job['jobname']}.json": json_report(job) for job in jobs}
    files[FILE_NAME] = (note_text(note) if isinstance(note, CheckNote) else note).encode()
    return {folder + name: content for name, content in files.items()}


def old_note(*doubts):
    fields = {"model": "", "capacity_bytes": None, "stopped_past_cliff": False, "doubts": doubts}
    return json.dumps(fields)


def spoilt(files):
    return {each["file"].removesuffix(".json") for each in analyse(files) if faults_of(each)}


@pytest.mark.parametrize("code", [*MESSAGES, "of_a_later_release"])
def test_each_doubt_spoils_its_own_measurements(code):
    only = {
        "no_flushes": {SYNC},
        "zeroed_first": {WRITE},
        "no_direct_io": {WRITE, READ},
        "loop_device": {WRITE, READ},
    }
    assert spoilt(check_files(CheckNote(doubt_codes=(code,)))) == only.get(code, set(ALL))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("This file system is mounted to skip flushes, which flatters the sync writes.", {SYNC}),
        ("exfat may fill the test file with zeros first. That takes time", {WRITE}),
        ("This btrfs compresses what is written, which can flatter the result.", set()),
        ("This is a virtual machine's disk. Its host's cache can flatter the result.", set(ALL)),
        ("The check did not finish. fio was killed by signal 9 (sync-write).", set()),
        ("Something else, by /home/someone.", set(ALL)),
    ],
)
def test_the_sentences_of_release_0_2_count_too(sentence, expected):
    files = check_files(old_note(sentence))
    assert spoilt(files) == expected
    assert "someone" not in str(analyse(files))


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (CheckNote(slow_link="USB 480 Mb/s"), {WRITE}),
        (old_note("The link (USB 480 Mb/s) may hold the drive back."), {WRITE}),
        (CheckNote(slow_link="PCIe 8 GT/s x2"), set()),
    ],
)
def test_a_slow_link_spoils_only_what_reached_its_limit(note, expected):
    assert spoilt(check_files(note)) == expected


def test_analyze_gives_the_verdict_of_lost_data_and_no_speed(tmp_path, capsys):
    for name, content in check_files(CheckNote(lost_fraction=1)).items():
        (tmp_path / name).write_bytes(content)
    assert command.main([str(tmp_path)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "of 380 MB written, nothing was kept" in printed
    assert "MB/s" not in printed


def test_only_in_release_0_2_is_an_instant_flush_taken_for_a_skipped_one():
    assert spoilt(check_files(old_note(), flush_ns=9e3)) == {SYNC}
    assert spoilt(check_files(CheckNote(), flush_ns=9e3)) == set()


def test_each_of_several_checks_keeps_its_own_doubts():
    doubted = check_files(CheckNote(doubt_codes=("no_flushes",)), "a/")
    assert spoilt(doubted | check_files(CheckNote(), "b/")) == {f"a/{SYNC}"}


def test_lost_data_spoils_all_and_a_clean_read_back_is_no_pass():
    measurements = analyse(check_files(CheckNote(lost_fraction=0.75)))
    assert all("data_lost" in codes(faults_of(each)) for each in measurements)
    assert find(measurements)["verify"] == {"good_bytes": 95 * MB, "bad_bytes": 285 * MB}
    assert find(analyse(check_files(CheckNote())))["verify"] is None
