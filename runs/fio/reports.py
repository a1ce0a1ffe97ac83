"""The reports in a text, in whichever of fio's formats and however it was pasted."""

from runs.fio.json_report import parse_json_reports
from runs.fio.limits import Limits
from runs.fio.pasted import as_printed
from runs.fio.records import BadFileError, Report

# Searching for these is far quicker than parsing a JSON file as text to find nothing.
SIGNS_OF_TEXT = ("IOPS=", "runt=", "aggrb=", ": bw=", "groupid=")
SIGN_OF_TERSE = "%="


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
        from runs.fio.text_report import parse_text_reports

        reports += parse_text_reports(file, text)
    if SIGN_OF_TERSE in text:
        from runs.fio.terse_report import parse_terse_reports

        reports += parse_terse_reports(file, text)
    return reports
