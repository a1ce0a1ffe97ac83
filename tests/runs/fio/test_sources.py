import gzip
import lzma
import random
import stat
import tarfile
import zipfile

import pytest

from runs.fio.limits import LimitError, Limits
from runs.fio.records import InputError
from tests.archives import tarred, zipped
from tests.logs import LOG_NAME, analyse, cliff_log, fio_files, read, without_files

FILES = fio_files("device-cliff")
MAC_FILES = {f"__MACOSX/._{name}": b"\0\5\26\7" for name in FILES} | {"._run_bw.1.log": b"\0"}
PACKED = {
    "tar": {"run.tar": tarred(FILES, "w")},
    "tgz with a wrong ending": {"run.dat": tarred(FILES)},
    "tar.xz": {"run.tar.xz": tarred(FILES, "w:xz")},
    "zip from a Mac": {"run.zip": zipped(FILES | MAC_FILES)},
    "zip from Windows": {"run.zip": zipped({f"run\\{n}": text for n, text in FILES.items()})},
    "zip in a zip": {"run.zip": zipped({"inner.zip": zipped(FILES)})},
    "single gz": {f"{name}.gz": gzip.compress(text) for name, text in FILES.items()},
    "single xz": {f"{name}.xz": lzma.compress(text) for name, text in FILES.items()},
    "logs in a folder of their own": {
        f"logs/{n}" if "log" in n else n: t for n, t in FILES.items()
    },
}


def zip_link():
    entry = zipfile.ZipInfo("shortcut")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped(FILES | {entry: b"elsewhere"})


@pytest.mark.parametrize("files", PACKED.values(), ids=PACKED)
def test_packed_files_read_like_loose_ones(files):
    assert without_files(analyse(files)) == without_files(analyse(FILES))
    assert read(files).skipped == []


def test_a_folder_beside_its_own_archive_counts_once():
    assert analyse(FILES | {"run.tgz": tarred(FILES)}) == analyse(FILES)


BAD_FILES = {
    "is empty": b"",
    "is binary data": random.Random(1).randbytes(4000),
    "holds a path that leads outside its folder: ../x": tarred(FILES | {"../x": b"x"}),
    "holds a path that leads outside its folder: /x": zipped(FILES | {"/x": b"x"}),
    "holds a link": tarred(FILES, link=tarfile.SYMTYPE),
    "holds a link: shortcut": zip_link(),
    "holds a special file": tarred(FILES, link=tarfile.FIFOTYPE),
    "is damaged or cut short": tarred(FILES)[:-200],
    "is JSON that is cut short": FILES["result.json"][:3000],
    "is JSON without fio's field 'jobs'": b'{"name": 1}',
    "is JSON nested more than 32": b'{"a":' + b"[" * 5000,
    "holds no results, only the message “fio: failed": b"fio: failed to load engine\n",
    "looks like a fio log, but only its name": cliff_log(),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause_and_sinks_nothing_else(cause):
    with pytest.raises(InputError, match=f"bad: {cause}"):
        read({"bad": BAD_FILES[cause]})
    reading = read({"bad": BAD_FILES[cause], LOG_NAME: cliff_log()})
    assert len(reading.recordings) == 1
    assert cause in reading.skipped[0].reason


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("limit", [{"unpacked_bytes": 5000}, {"files": 3}, {"curve_points": 9}])
def test_input_past_a_limit_is_refused_by_its_settings_name(pack, limit):
    with pytest.raises(LimitError, match=f"BENCHCATALOG_MAX_{next(iter(limit)).upper()}"):
        read({"run": pack(FILES)}, **limit)


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("BENCHCATALOG_MAX_FILES", "7")
    assert Limits.from_environment().files == 7
    monkeypatch.setenv("BENCHCATALOG_MAX_FILES", "many")
    with pytest.raises(InputError, match="BENCHCATALOG_MAX_FILES must be a whole number"):
        Limits.from_environment()
