"""What stands before the results in fio's text output, a pasted command or job file included."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from runs.fio.jobs.options import normalise, parse_job_file
from runs.fio.records import Options
from runs.fio.reports.json_report import SIGNAL_LINE, parse_version
from runs.fio.reports.text.rounding import NUMBER, printed_bytes

ANNOUNCEMENT = re.compile(
    r":\s+\(g=(?P<group>\d{1,9})\):\s+rw=(?P<rw>\w{1,20}),\s+bs=(?P<bs>[^=]{1,200}),\s+"
    r"ioengine=(?P<ioengine>\S{1,200}),\s+iodepth=(?P<iodepth>\d{1,9})"
)
BLOCK_RANGE = re.compile(rf"({NUMBER}[kKMG]?i?B?)-\s*({NUMBER}[kKMG]?i?B?)")
BANNER = re.compile(r"(?<![\w;/.\"-])fio-\d{1,3}\.\d\S{0,40}")
STARTING = re.compile(r"\bStarting (\d{1,9}) (?:process|thread)")
SERVER_LABEL = re.compile(r"<([\w.:-]{1,200})>\s")
# A command goes on after a backslash, and on any line that begins with an option.
COMMAND = re.compile(r"\bfio(?:\.exe)?[ \t]+(?=[-\\])((?:\\[ \t]*\n|\n(?=[ \t]*--?[a-z])|[^\n])*+)")
COMMAND_END = re.compile(r"[|;&>]")
COMMAND_OPTION = re.compile(
    r"""(?<!\S)--?([a-z][\w-]*+)(?:(?:=|\s++(?!-))("[^"]*+"|'[^']*+'|\S++))?"""
)
JOB_FILE = re.compile(r"(?m)(?:^[ \t]*+(?:\[[^\]\n]++\]|\w++(?:[ \t]*+=.*+)?|[;#].*+|)[ \t]*+\n)++")
MAX_NAME_CHARACTERS = 200
# Every job gets a copy of the shared options, so their number must stay small.
MAX_TYPED_CHARACTERS = 8192


@dataclass(frozen=True)
class Announcement:
    name: str
    group_id: int
    server: str
    options: Options


@dataclass(frozen=True)
class Opening:
    announcements: list[Announcement] = field(default_factory=list)
    version: tuple[int, ...] = ()
    started_jobs: int | None = None
    # Each job's options in a pasted command or job file.
    written: dict[str, Options] = field(default_factory=dict)
    interrupted: bool = False

    @property
    def starts_fio(self) -> bool:
        return bool(self.announcements or self.version or self.started_jobs or self.written)

    @cached_property
    def has_servers(self) -> bool:
        return any(each.server for each in self.announcements)

    def announced(self, group_id: int, server: str) -> dict[str, Options]:
        """The options of the group's jobs, by name."""
        return self._by_group.get((group_id, server)) or self._by_group.get((group_id, None), {})

    @cached_property
    def _by_group(self) -> dict[tuple[int, str | None], dict[str, Options]]:
        groups: dict[tuple[int, str | None], dict[str, Options]] = defaultdict(dict)
        for each in self.announcements:
            for server in (each.server, None):
                groups[each.group_id, server][each.name] = each.options
        return groups

    def after(self, earlier: "Opening") -> "Opening":
        return replace(earlier, interrupted=earlier.interrupted or self.interrupted)


def parse_opening(text: str) -> Opening:
    announcements = list(ANNOUNCEMENT.finditer(text))
    banners = list(BANNER.finditer(text))
    # A start of fio that printed no results may come first.
    since = banners[-2].end() if len(banners) > 1 else 0
    starting = STARTING.findall(text)
    return Opening(
        announcements=[_announcement(each) for each in announcements if each.start() >= since],
        version=parse_version(banners[-1][0]) if banners else (),
        started_jobs=int(starting[-1]) if starting else None,
        written=_command_jobs(text) or _job_file_jobs(text),
        interrupted=SIGNAL_LINE in text[since:],
    )


def name_before(text: str, position: int) -> str:
    """The job's name, which fio puts at the start of the line."""
    line = text[max(0, position - MAX_NAME_CHARACTERS) : position].rpartition("\n")[2]
    # A progress line or a server's label may not have ended in a line break.
    name = re.split(r"eta [\w:]*\]+|<[\w.:-]+> ", line)[-1].strip()
    lost_line_ends = len(line) == MAX_NAME_CHARACTERS or "iodepth=" in name
    return name.rpartition(" ")[2] if lost_line_ends else name


def _announcement(match: re.Match[str]) -> Announcement:
    options = {name: match[name] for name in ("rw", "ioengine", "iodepth")}
    if len(ranges := BLOCK_RANGE.findall(match["bs"])) >= 2:
        smallest, largest = ranges[0 if match["rw"].endswith("read") else 1]
        if smallest == largest:
            size = printed_bytes(smallest, old_units=not smallest.endswith("B"))
            options["bs"] = str(round(size.value))
    line = match.string[max(0, match.start() - MAX_NAME_CHARACTERS) : match.start()]
    server = SERVER_LABEL.search(line.rpartition("\n")[2])
    name = name_before(match.string, match.start())
    return Announcement(name, int(match["group"]), server[1] if server else "", options)


def _command_jobs(text: str) -> dict[str, Options]:
    """Options before the first --name, or after --name=global, hold for the jobs that follow."""
    commands = COMMAND.findall(text)
    # Of several commands, nothing says which one printed the results.
    if len(commands) != 1 or len(commands[0]) > MAX_TYPED_CHARACTERS:
        return {}
    command = COMMAND_END.split(re.sub(r"\\[ \t]*\n", " ", commands[0]))[0]
    shared: Options = {}
    jobs: dict[str, Options] = {}
    section = shared
    for option, quoted in COMMAND_OPTION.findall(command):
        value = quoted.strip("\"'")
        if option == "name":
            section = shared if value == "global" else jobs.setdefault(value, dict(shared))
        else:
            section |= normalise({option.replace("-", "_"): value})
    return jobs


def _job_file_jobs(text: str) -> dict[str, Options]:
    pieces = (piece[piece.find("[") :] for piece in JOB_FILE.findall(text) if "[" in piece)
    short = (piece for piece in pieces if len(piece) <= MAX_TYPED_CHARACTERS)
    found = [jobs for piece in short if (jobs := parse_job_file(piece))]
    return found[0] if len(found) == 1 else {}
