"""A dd command line: what it did, and the same command without its paths."""

import re
from dataclasses import dataclass
from typing import Self

from runs.fio.jobs.targets import KERNEL_NAME, drive_of
from runs.fio.records import MAX_COUNT, Note, Workload
from runs.fio.warnings import WarningCode, warning

COMMAND = re.compile(
    r"\bg?dd(?:\.exe)?[ \t]+(?P<operands>(?=[a-z]{2,6}=|[<>])"
    # In a paste that lost its line ends, the output follows on the same line.
    r"(?:\\\n|2>&1|<\([^()\n]{1,300}\)|(?! \d{1,18}(?:\+\d| ?[^\W\d]{2,9} \())[^\n;|&)`]){1,1000})"
)
OPERAND = re.compile(
    r"""(?:\b([a-z]{2,6})=|(?<![\d>])([<>]) {0,4})("[^"]*"|'[^']*'|(?:\\ |[^\s"'])+)"""
)
PIPED_INPUT = re.compile(r"\bif=(?:<\([^()]*\)|/dev/stdin)")
REDIRECTED = {"<": "if", ">": "of"}
SIZE = re.compile(r"(\d{1,12})(?:([kKmMgG])(iB|B)?|([bc]))?")
DEFAULT_BLOCK_BYTES = 512
ZERO, NULL, RANDOM = "/dev/zero", "/dev/null", "/dev/urandom"
DISK = re.compile(r"/dev/(?!shm/|null$|zero$|u?random$|std|fd/)")
MEMORY = re.compile(r"/dev/shm/")
# macOS's and the BSDs' raw disks have no page cache before them.
RAW_DISK = re.compile(r"/dev/(?:rdisk|r[sw]d|a?da|nvd|nda|mmcsd)\d")
PLAIN_DISK = re.compile(
    r"/dev/(?:(?:sd|hd|vd|xvd)[a-z]{1,2}|[a-z]{2,6}\d{1,2})(?:[nps]?\d\d?){0,2}"
)
FLAGS = {"direct", "dsync", "sync", "fsync", "fdatasync", "sparse"}
SLOW_SOURCE = warning(
    WarningCode.SLOW_SOURCE,
    "dd waited for its data from a random generator or a pipe, which may have set the pace "
    "until any cliff.",
)
COPY_OF_DISK = warning(
    WarningCode.SEVERAL_TARGETS, "dd copied a drive to somewhere else, so the speed is of both."
)


@dataclass(frozen=True)
class Command:
    # Empty for a pipe.
    source: str
    target: str
    block_bytes: int | None
    # Such as "oflag=direct".
    flags: frozenset[str]

    @classmethod
    def of(cls, found: re.Match[str]) -> Self:
        operands, flags = {}, set()
        for name, redirect, value in OPERAND.findall(PIPED_INPUT.sub("", found["operands"])):
            operands[name or REDIRECTED[redirect]] = value = value.strip("\"'")
            if name in ("iflag", "oflag", "conv"):
                flags |= {f"{name}={flag}" for flag in FLAGS.intersection(value.split(","))}
        # Such as `pv /dev/zero | dd`. Zeros that pass through a cipher are zeros no longer.
        before = found.string[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
        piped = ZERO if ZERO in before and "|" in before and "openssl" not in before else ""
        block = operands.get("bs") or operands.get("obs") or str(DEFAULT_BLOCK_BYTES)
        source, target = operands.get("if", piped), operands.get("of", "")
        return cls(source, target, _block_bytes(block), frozenset(flags))

    @property
    def direction(self) -> str:
        is_backup = DISK.match(self.source) and not DISK.match(self.target)
        return "read" if self.target in (NULL, "") or is_backup else "write"

    @property
    def path(self) -> str:
        """Of what was measured."""
        return self.source if self.direction == "read" else self.target

    @property
    def device(self) -> str:
        drive = drive_of(self.path) if PLAIN_DISK.fullmatch(self.path) else ""
        return drive if KERNEL_NAME.fullmatch(drive) else ""

    @property
    def workload(self) -> Workload:
        writes = self.direction == "write"
        is_direct = f"{'o' if writes else 'i'}flag=direct" in self.flags
        # conv=sparse skips zeros instead of writing them.
        is_skipped = self.source == ZERO and "conv=sparse" in self.flags
        no_drive = self.path in (ZERO, RANDOM, "") or MEMORY.match(self.path) or is_skipped
        return Workload(
            pattern=self.direction,
            block_bytes=self.block_bytes,
            queue_depth=1,
            jobs=1,
            direct=is_direct or bool(RAW_DISK.match(self.path)),
            writes_zeros=self.source == ZERO if writes else None,
            engine="null" if no_drive else None,
            target="device" if DISK.match(self.path) else "file",
            flushes=writes and bool({"oflag=dsync", "oflag=sync"} & self.flags),
        )

    @property
    def flushes_only_at_end(self) -> bool:
        """Its progress is then that of memory, and only its total is the drive's."""
        workload = self.workload
        at_end = {"conv=fsync", "conv=fdatasync"} & self.flags
        return bool(at_end) and not workload.direct and not workload.flushes

    @property
    def warnings(self) -> list[Note]:
        if DISK.match(self.source) and self.target not in (NULL, ""):
            return [COPY_OF_DISK]
        waits = self.source in (RANDOM, "/dev/random", "") or not self.target
        return [SLOW_SOURCE] if waits else []

    @property
    def public_text(self) -> str:
        paths = {"if": self.source, "of": self.target}
        words = [f"{name}={_public_path(path)}" for name, path in paths.items() if path]
        return " ".join(["dd", *words, f"bs={self.block_bytes or 'unknown'}", *sorted(self.flags)])


def _block_bytes(text: str) -> int | None:
    if not (size := SIZE.fullmatch(text)):
        return None
    base = 1000 if size[3] == "B" else 1024
    unit = base ** ("kmg".index(size[2].lower()) + 1) if size[2] else 512 if size[4] == "b" else 1
    size_bytes: int = int(size[1]) * unit
    return size_bytes if 0 < size_bytes < MAX_COUNT else None


def _public_path(path: str) -> str:
    if path in (ZERO, NULL, RANDOM, "/dev/random"):
        return path
    if DISK.match(path):
        drive = drive_of(path)
        if PLAIN_DISK.fullmatch(path) and KERNEL_NAME.fullmatch(drive):
            return f"/dev/{drive}"
        return "/dev/rdisk0" if RAW_DISK.match(path) else "/dev/drive"
    return "/dev/shm/file" if MEMORY.match(path) else "file"
