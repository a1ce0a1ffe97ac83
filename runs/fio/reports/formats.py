"""The reports in a text, in whichever of fio's formats and however it was pasted."""

import html
import quopri
import re

from runs.fio.limits import Limits
from runs.fio.records import BadFileError, Report
from runs.fio.reports.json_report import parse_json_reports

# Searching for these is far quicker than parsing a JSON file as text to find nothing.
SIGNS_OF_TEXT = ("IOPS=", "runt=", "aggrb=", ": bw=", "groupid=")
SIGN_OF_TERSE = "%="
COLOUR = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")
LINE_BREAK_TAG = re.compile(r"(?i)<br ?/?>\n?")
EMPHASIS = re.compile(r"(?i)\*\*|[\[<]/?(?:b|strong|code|pre)[\]>]")
ENTITY = re.compile(r"&(?:gt|lt|amp|quot|nbsp|#\d{1,5}|#x[0-9a-fA-F]{1,4});")
QUOTED_PRINTABLE = re.compile(r"(?:groupid|IOPS|io)=3D")
ESCAPED_LINE_END = re.compile(r"\\n *(?:read|write|mixed) ?: ")
# fio prints only spaces in front of these, so whatever else stands there was added.
LINE_OPENING = re.compile(
    r"(?:read|write|trim|mixed) ?: (?:IOPS|io)=|(?:READ|WRITE|TRIM|MIXED): (?:bw|io)="
    r'|Run status group|"fio version" ?:'
)
MAX_PREFIX_CHARACTERS = 200
MAX_KINDS_OF_PREFIX = 20
# A timestamp, a line number or an id: it differs from line to line.
COUNTER = re.compile(r"[0-9a-f]*\d[0-9a-f]*")


def parse_reports(file: str, text: str, limits: Limits) -> list[Report]:
    """A run that was printed in several formats is there once for each."""
    try:
        reports = parse_json_reports(file, text, limits)
    except BadFileError:
        reports = []  # It may read once it is cleaned. If not, the error comes again below.
    if reports and not any(sign in text for sign in (*SIGNS_OF_TEXT, SIGN_OF_TERSE)):
        return reports
    text = as_printed(text)
    others = _text_and_terse_reports(file, text)
    try:
        return (reports or parse_json_reports(file, text, limits)) + others
    except BadFileError:
        # Beside a text report, it is some other tool's JSON.
        if others:
            return others
        raise


def _text_and_terse_reports(file: str, text: str) -> list[Report]:
    # Imported on demand, so that a run of JSON and logs does not wait for their many patterns.
    reports = []
    if any(sign in text for sign in SIGNS_OF_TEXT):
        from runs.fio.reports.text.report import parse_text_reports

        reports += parse_text_reports(file, text)
    if SIGN_OF_TERSE in text:
        from runs.fio.reports.terse_report import parse_terse_reports

        reports += parse_terse_reports(file, text)
    return reports


def as_printed(text: str) -> str:
    if QUOTED_PRINTABLE.search(text):
        text = quopri.decodestring(text.encode()).replace(b"\xc2\xa0", b" ").decode("latin-1")
    if ESCAPED_LINE_END.search(text):
        text = text.replace("\\n", "\n")
    text = EMPHASIS.sub("", LINE_BREAK_TAG.sub("\n", COLOUR.sub("", text)))
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\xa0", " ")
    prefixes = sorted(_prefixes(text), key=lambda pattern: (-len(pattern), pattern))
    return re.sub(rf"(?m)^[ \t]*+(?:{'|'.join(prefixes)})[ \t]?", "", text) if prefixes else text


def _prefixes(text: str) -> set[str]:
    """A pattern for each kind of quote mark, timestamp or label that lines begin with."""
    patterns: set[str] = set()
    for opening in LINE_OPENING.finditer(text):
        before = text[max(0, opening.start() - MAX_PREFIX_CHARACTERS) : opening.start()]
        prefix = before.rpartition("\n")[2]
        # A report that lost its line ends has fio's own text there, or no line start in reach.
        if prefix.strip() and len(prefix) < MAX_PREFIX_CHARACTERS and "groupid=" not in prefix:
            patterns.add(_pattern_of(prefix))
        if len(patterns) == MAX_KINDS_OF_PREFIX:
            break
    return patterns


def _pattern_of(prefix: str) -> str:
    """Counters may have any value, and be padded to a width."""
    words = (" *+[0-9a-f]++".join(map(re.escape, COUNTER.split(word))) for word in prefix.split())
    whole_word = r"\b" if prefix.rstrip()[-1].isalnum() else ""
    return r"[ \t]*+".join(words) + whole_word
