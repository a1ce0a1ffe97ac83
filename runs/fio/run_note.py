"""The small file that `benchcatalog measure` puts beside fio's: the run's host and conditions.

Anyone can edit it, so no figure depends on it. The parser only passes over it.
"""

from posixpath import basename

FILE_NAME = "benchcatalog-run.json"


def is_run_note(file: str) -> bool:
    return basename(file) == FILE_NAME
