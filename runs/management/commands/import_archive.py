from collections import Counter
from itertools import count
from pathlib import Path
from posixpath import dirname
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser

from drives.models import Drive
from drives.names.matching import Match
from drives.spreadsheet.cells import SpreadsheetError
from drives.spreadsheet.sheets import MAX_FILE_BYTES
from runs.fio.records import InputError, Skipped
from runs.fio.sources import sources_at
from runs.ingest.archive import matching
from runs.ingest.archive.folder_dates import date_in
from runs.ingest.archive.map_file import read_map, write_map
from runs.ingest.archive.splitting import PlannedRun
from runs.ingest.archive.unpacking import Tree, unpacked
from runs.ingest.corrections import twin_warnings, unsaved_details
from runs.ingest.intake import import_run
from runs.management.console import add_condition_options, conditions_in, not_saved, verdict_of

MAX_SKIPPED_NAMED = 10
UNDATED = "Its files have no date, so today counts. State one with --measured-at or in the map."


class Command(BaseCommand):
    help = (
        "Store a tree of many drives' results as a run for each drive and test. "
        "Folders are matched to drives by name. Run it again at any time: nothing is stored twice."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="or an archive of one")
        parser.add_argument("--dry-run", action="store_true", help="only show the plan")
        parser.add_argument(
            "--map", type=Path, metavar="FILE", help="a CSV with the columns Folder and Drive"
        )
        add_condition_options(parser)

    def handle(self, *args: Any, folder: Path, dry_run: bool, **options: Any) -> None:
        self.stated, self.dry_run = conditions_in(options), dry_run
        self.tally: Counter[str] = Counter()
        self.planned_drives: dict[str, Drive] = {}
        unread: list[Skipped] = []
        try:
            with unpacked(sources_at([folder], unread)) as self.tree:
                self._name_skipped(unread)
                self._import_tree(_choices(options["map"], self.tree))
        except (InputError, OSError) as error:
            raise CommandError(error) from error
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again to carry on.", returncode=130) from None
        if self.tally["failed"]:
            raise CommandError(f"{self.tally['failed']} run(s) could not be stored.")

    def _import_tree(self, choices: dict[str, matching.Choice]) -> None:
        self._name_skipped(self.tree.skipped)
        folders = matching.folders_of(self.tree.files.values(), choices)
        unmatched = []
        for number, folder in enumerate(folders, start=1):
            match = folder.match
            self._say(f"[{number}/{len(folders)}] {match.folder}: {len(folder.sources):,} file(s)")
            if match.why_not == matching.SKIPPED_BY_MAP:
                self._say(f"  Left out: {match.why_not}.")
                continue
            contents = matching.contents_of(folder, self.stated.instance.stated_workload())
            if match.drive:
                titles = Counter(each.title for each in contents.runs)
                for planned in contents.runs:
                    inside = planned.folder_in(match.folder) if titles[planned.title] > 1 else ""
                    self._import_run(folder, match.drive, planned, inside)
            elif contents.runs:
                unmatched.append(match)
                similar = ", ".join(each.slug for each in match.candidates)
                self._say(f"  Left out: {match.why_not}.{similar and f' Similar: {similar}'}")
            self._name_skipped(contents.skipped)
        self._sum_up(choices, unmatched)

    def _import_run(
        self, folder: matching.Folder, drive: Drive, planned: PlannedRun, inside: str
    ) -> None:
        """`inside` is the folder that tells a repeated test from the others."""
        path = folder.match.folder
        start = f"  {planned.title}{inside and f' in {inside}'}, {len(planned.files):,} file(s):"
        host_name = self.stated.cleaned_data["host_name"]
        has_stated_date = bool(folder.measured_at) or self.stated.instance.date_stated
        named = None if has_stated_date or planned.dated else date_in(planned.folder, drive)
        run = matching.run_for(path, drive, self.stated.instance, folder.measured_at or named)
        if stored := matching.stored_before(path, drive, planned):
            self.tally["stored before"] += 1
            self._say(f"{start} already run {stored.pk} of {stored.drive}.")
            if stored.drive != drive:
                self._say(f"    If it is of {drive}, correct the run at /manage/runs/{stored.pk}/.")
            run.date_stated = has_stated_date and not planned.dated
            if unsaved := unsaved_details(run, host_name, stored):
                self._say(f"    {not_saved(unsaved, stored)}")
            return
        if self.dry_run:
            run.fingerprint, is_new = planned.fingerprint, True
            self._say(f"{start} would be a run of {drive}.")
            if (first := self.planned_drives.setdefault(run.fingerprint, drive)) != drive:
                self._say(f"    The same files would be a run of {first} too.")
        else:
            sources = [self.tree.files[file] for file in planned.files]
            try:
                run, is_new = import_run(run, sources, host_name)
            except (InputError, ValidationError) as error:
                self.tally["failed"] += 1
                self._say(
                    f"{start} not stored. {' '.join(getattr(error, 'messages', [str(error)]))}"
                )
                return
            self._say(f"{start} run {run.pk} of {drive} ({verdict_of(run)}).")
        self.tally["new" if is_new else "stored before"] += 1
        remarks = twin_warnings(run)
        if named:
            remarks.append(f"Its files have no date, so its folder's counts: {named:%Y-%m-%d}.")
        elif not (planned.dated or has_stated_date):
            remarks.append(UNDATED)
        for remark in remarks:
            self._say(f"    {remark}")

    def _name_skipped(self, skipped: list[Skipped]) -> None:
        for each in skipped[:MAX_SKIPPED_NAMED]:
            self._say(f"  Skipped {each}")
        if len(skipped) > MAX_SKIPPED_NAMED:
            self._say(f"  Skipped {len(skipped) - MAX_SKIPPED_NAMED:,} more.")

    def _sum_up(self, choices: dict[str, matching.Choice], unmatched: list[Match[Drive]]) -> None:
        if not self.tally and not unmatched and not any(each.skip for each in choices.values()):
            raise CommandError("No results could be read.")
        self._say(
            f"Runs: {self.tally['new']} {'to store' if self.dry_run else 'stored'}, "
            f"{self.tally['stored before']} stored before. "
            f"Folders without a drive: {len(unmatched)}."
        )
        if self.dry_run:
            self._say("This was a dry run: nothing was stored.")
        if unmatched:
            path = _save_beside_others(write_map(choices, unmatched))
            self._say(f"Fill in the Drive column of {path}, then run again with --map {path}")

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()  # Or a log of a long import would show nothing.


def _choices(map_path: Path | None, tree: Tree) -> dict[str, matching.Choice]:
    if not map_path:
        return {}
    directories = set(map(dirname, tree.files))
    try:
        with map_path.open("rb") as stream:
            return read_map(stream.read(MAX_FILE_BYTES + 1), directories)
    except SpreadsheetError as error:
        raise CommandError(f"Nothing was imported, because of {map_path}.\n{error}") from error


def _save_beside_others(content: bytes) -> Path:
    """In the current folder, and never over a map that someone has begun to fill in."""
    paths = (Path(f"archive-map{f'-{number}' if number > 1 else ''}.csv") for number in count(1))
    path = next(each for each in paths if not each.exists() or each.read_bytes() == content)
    path.write_bytes(content)
    return path
