import io
import tarfile

import pytest

from runs.fio.check_note import FILE_NAME, note_text
from runs.fio.records import CheckNote
from runs.worker.check import archive
from runs.worker.errors import Refusal, RunError
from tests.logs import LOG_NAME, cliff_log, read

NOTE = CheckNote("Testco One", 10**12, doubts=("It is compressed.",))
FILES = {LOG_NAME: cliff_log(), FILE_NAME: note_text(NOTE).encode()}


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.tar.gz", b"\x1f\x8b"), ("a", b"\x1f\x8b"), ("a.ZIP", b"PK"), ("a.tar.xz", b"\xfd7z")],
)
def test_an_archive_is_what_its_name_says_and_is_read_whole(name, start):
    packed = archive.pack(FILES, name)
    reading = read({name: packed})
    assert packed.startswith(start)
    assert (len(reading.recordings), reading.skipped, reading.check_note) == (1, [], NOTE)


def test_an_archive_names_no_owner_and_not_itself():
    packed = archive.pack(FILES, "secret.tar.gz")
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert {(e.uid, e.gid, e.uname, e.gname) for e in tar} == {(0, 0, "", "")}
    assert b"secret" not in packed


@pytest.mark.parametrize("text", ["[1]", "{", '{"model": 5}', "[" * 5000])
def test_a_damaged_note_costs_only_itself(text):
    reading = read(FILES | {FILE_NAME: text.encode()})
    assert (len(reading.recordings), reading.check_note) == (1, None)
    assert [each.file for each in reading.skipped] == [FILE_NAME]


def test_an_edited_note_is_kept_within_bounds():
    edited = CheckNote("\0" + "x" * 999, -5, doubts=("y" * 999,) * 99)
    note = read(FILES | {FILE_NAME: note_text(edited).encode()}).check_note
    assert note == CheckNote("?" + "x" * 99, None, doubts=("y" * 300,) * 10)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "is a folder"),
        ("old.zip", "already exists"),
        ("dangling", "already exists"),
        ("missing/a.zip", "No such file"),
        ("old.zip/a.zip", "Not a directory"),
        ("x" * 300, "too long"),
    ],
    ids=range(6),
)
def test_a_bad_place_is_refused(tmp_path, name, cause):
    (tmp_path / "old.zip").write_text("old")
    (tmp_path / "dangling").symlink_to("nowhere")
    with pytest.raises(Refusal, match=cause):
        archive.require_savable(tmp_path / name)


def test_a_file_that_appeared_meanwhile_is_kept(tmp_path):
    (tmp_path / "a.zip").write_text("theirs")
    with pytest.raises(RunError, match="could not be saved"):
        archive.save(b"ours", tmp_path / "a.zip")
    assert (tmp_path / "a.zip").read_text() == "theirs"
