"""The results that are easy to take for readable ones, each with what to run instead."""

import re

from runs.fio.records import BadFileError

RUN_CHECK = (
    "Run `benchcatalog check` in a folder on the drive, or the fio command on the Check page"
)
# Each tool's sign, and why it is not read.
TOOLS = {
    # Without its heading, only the space in "1 MiB" tells it from CrystalDiskMark.
    "KDiskMark": (
        r"KDiskMark|(?:Sequential|Random) {1,9}\d{1,4} [KM]iB \(Q=",
        "its short test shows only the cache, and its MB is not CrystalDiskMark's",
    ),
    "hdparm": (
        r"Timing (?:O_DIRECT )?(?:cached|buffered disk|buffer-cache|disk) reads",
        "it only reads, for 3 seconds, and its cached reads are the computer's memory",
    ),
    "yabs": (
        r"Yet-Another-Bench-Script|(?:fio|dd Sequential) Disk Speed Tests",
        "its short tests cannot show a write cliff",
    ),
    "iostat": (
        r"avg-cpu: |Device:? {1,40}(?:tps|r/s|rrqm/s|w/s)\b|KB/t {1,9}tps|extended device stat",
        "it watches a drive, and does not say what the drive was asked to do",
    ),
    "DiskSpd": (
        r"(?i:Command Line:[^\n]{0,200}diskspd)|thread \| {1,20}bytes {1,20}\||<TimeSpans>",
        "its totals cannot show a write cliff",
    ),
}
PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|....ftyp", re.S)
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def refuse_other_tools(text: str) -> None:
    for name, (sign, why) in TOOLS.items():
        if re.search(sign, text):
            raise BadFileError(f"is from {name}, which is not read: {why}. {RUN_CHECK}.")


def is_kdiskmark(text: str) -> bool:
    return re.search(TOOLS["KDiskMark"][0], text) is not None


def refuse_binary(head: bytes) -> None:
    if PICTURE.match(head):
        raise BadFileError(
            "is a screenshot or another picture, which is not read. Send the result as text: in "
            f"CrystalDiskMark, choose File, then Copy or Save as text. Or else: {RUN_CHECK}."
        )
    if head.startswith(OLD_WORKBOOK):
        raise BadFileError("is an old or locked Office file. Save the table as XLSX or CSV.")
