import os
import shutil
import tempfile
from pathlib import Path

import pytest

from benchcatalog.operations.export.addresses import ExportError
from benchcatalog.operations.export.folder import MANIFEST, Folder, Outcome

# Each page holds the name of a file that it links to.
FIRST = {"index.html": "old/a.html", "old/a.html": "old/a.csv", "old/a.csv": "1", "same.css": "s"}
SECOND = {"index.html": "new/b.html", "new/b.html": "new/b.csv", "new/b.csv": "2", "same.css": "s"}


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def export(site, files):
    folder = Folder(site, Path(tempfile.mkdtemp(dir=site.parent)))
    for name, text in files.items():
        folder.write(name, [text.encode()])
    return folder.commit()


def held(site):
    files = (path for path in site.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(site)): path.read_text() for path in files}


def put(site, *names):
    for name in names:
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text("mine")
    return dict.fromkeys(names, "mine")


def test_exporting_again_changes_only_what_differs(site):
    export(site, FIRST)
    os.utime(site / "same.css", (1, 1))
    assert export(site, SECOND) == Outcome(written=3, unchanged=1, removed=2)
    assert held(site) == SECOND and not (site / "old").exists()
    assert (site / "same.css").stat().st_mtime == 1


def test_a_damaged_or_missing_file_is_written_again(site):
    export(site, FIRST)
    put(site, "same.css")
    (site / "old/a.csv").unlink()
    assert export(site, FIRST).written == 2
    assert held(site) == FIRST


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("name", ["notes.txt", "old/mine.csv", ".bashrc", "README.md", "a/CNAME"])
def test_a_folder_with_anything_else_is_refused(site, name, is_first):
    if not is_first:
        export(site, FIRST)
    put(site, name)
    before = held(site)
    with pytest.raises(ExportError, match=f"holds {name}, which no export wrote"):
        export(site, SECOND)
    assert held(site) == before


def test_a_checkout_keeps_what_git_and_the_host_need(site):
    mine = put(site, ".git/HEAD", "CNAME", "README.md", ".github/workflows/pages.yml")
    export(site, FIRST)
    mine |= put(site, "old/.DS_Store")
    export(site, SECOND)
    assert held(site) == SECOND | mine


def test_a_link_to_the_folder_is_followed_and_one_inside_it_is_not(site, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(site)
    with pytest.raises(ExportError, match="does not exist"):
        export(link, FIRST)
    site.mkdir()
    export(link, FIRST)
    assert link.is_symlink() and held(site) == FIRST
    (site / "old").rename(tmp_path / "moved")
    (site / "old").symlink_to(tmp_path / "moved")
    with pytest.raises(ExportError, match="holds old,"):
        export(site, SECOND)
    assert len(held(tmp_path / "moved")) == 2


def test_a_manifest_cannot_have_a_file_outside_deleted(site, tmp_path):
    put(tmp_path, "outside/kept.txt")
    site.mkdir()
    (site / MANIFEST).write_text('{"files": {"../outside/kept.txt": {}}}')
    export(site, FIRST)
    assert (tmp_path / "outside/kept.txt").exists()
    (site / MANIFEST).write_text("<<<<<<< HEAD")
    with pytest.raises(ExportError, match="damaged"):
        export(site, FIRST)


def test_a_full_disk_leaves_the_earlier_export(site, monkeypatch):
    export(site, FIRST)
    monkeypatch.setattr(shutil, "copyfile", lambda _, to: Path("/dev/full").write_text("full"))
    with pytest.raises(OSError, match="No space"):
        export(site, SECOND)
    assert held(site) == FIRST


@pytest.mark.parametrize("renames", range(5))
def test_a_swap_that_is_cut_off_has_no_dead_link_and_is_finished_next_time(
    site, monkeypatch, renames
):
    export(site, FIRST)
    allowed = iter([os.replace] * renames)
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(os, "replace", lambda *paths: next(allowed)(*paths))
        export(site, SECOND)
    files = held(site)
    assert all(text in files for name, text in files.items() if name.endswith(".html"))
    export(site, FIRST)
    assert held(site) == FIRST
