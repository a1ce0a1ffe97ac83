"""H2testw's report, in English or German. Its KByte, MByte and GByte are binary."""

import re

from runs.fio.records import BadFileError, Recording, Tool, Verified, Workload
from runs.fio.warnings import PARTIAL_VERIFY, WarningCode, warning
from runs.other_tools.records import NUMBER, SECTOR_BYTES, ToolResult, at_speed, binary_bytes

SECTORS = r" \((\d{1,14}) (?:sectors?|Sektor(?:en)?)\)"
LINES = {
    "part": r"(?:Only|Nur) (\d{1,9}) (?:of|von) (\d{1,9}) MByte (?:tested|getestet)",
    "failure": r"Error (?:writing|reading) file '|Fehler beim (?:Schreiben|Lesen) (?:der )?Datei '",
    "passed": r"Test finished without errors|Fertig, kein Fehler aufgetreten",
    "kept": rf"{NUMBER} [KMGT]Byte OK{SECTORS}",
    "lost": rf"{NUMBER} [KMGT]Byte (?:DATA LOST|DATEN VERLOREN|DATENVERLUST){SECTORS}",
    "write": rf"(?:Writing speed|Schreibrate): ({NUMBER}) ([KMG])Byte/s",
    "read": rf"(?:Reading speed|Leserate): ({NUMBER}) ([KMG])Byte/s",
}
PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in LINES.items()}
ANY_LINE = re.compile("|".join(LINES.values()), re.IGNORECASE)
# Even of a whole card it tests a little less than all.
LEAST_WHOLE_SHARE = 0.9
FAILED = warning(WarningCode.IO_ERROR, "H2testw could not write or read one of its files.")

Report = dict[str, re.Match[str]]


def read_h2testw(file: str, text: str) -> ToolResult | None:
    reports: list[Report] = [{}]
    for line in ANY_LINE.finditer(text):
        for name, pattern in PATTERNS.items():
            if found := pattern.fullmatch(line[0]):
                if name in reports[-1] or "read" in reports[-1]:
                    reports.append({})
                reports[-1][name] = found
    if not reports[0]:
        return None
    recordings = [each for report in reports for each in _recordings(file, report)]
    if not recordings:
        raise BadFileError("is H2testw's report without its last lines, the speeds")
    public = (line for report in reports for line in (*(m[0] for m in report.values()), "H2testw"))
    return ToolResult(recordings, "\n".join(public) + "\n")


def _recordings(file: str, report: Report) -> list[Recording]:
    directions = [each for each in ("write", "read") if each in report]
    if "lost" in report and not directions:
        raise BadFileError("is H2testw's report without its last lines, the speeds")
    size_bytes, is_partial, verified = None, False, None
    if part := report.get("part"):
        size_bytes = int(part[1]) * 2**20
        is_partial = int(part[1]) < LEAST_WHOLE_SHARE * int(part[2])
    if "lost" in report:
        kept_bytes = int(report["kept"][1]) * SECTOR_BYTES if "kept" in report else 0
        verified = Verified(kept_bytes, int(report["lost"][1]) * SECTOR_BYTES)
        size_bytes = kept_bytes + verified.bad_bytes
    elif "passed" in report and "read" in report:
        verified = Verified(size_bytes, 0)
    return [
        Recording(
            f"H2testw {direction}",
            Workload(direction, queue_depth=1, jobs=1, direct=True, target="file"),
            {direction: at_speed(binary_bytes(*report[direction].groups()), size_bytes)},
            None,
            [PARTIAL_VERIFY] * is_partial + [FAILED] * ("failure" in report),
            file=file,
            tool=Tool.H2TESTW,
            verified=verified if direction == directions[-1] else None,
        )
        for direction in directions
    ]
