"""A JSON report written anew from fio's own fields. Of those, only numbers pass unchanged."""

import json
import re
from typing import Any

from runs.fio.limits import Limits
from runs.fio.records import BadFileError
from runs.fio.reports.formats import as_printed
from runs.fio.reports.json_report import SIGNAL_LINE, Json, json_documents, parse_version
from runs.ingest.cleaning.aliases import Aliases
from runs.ingest.cleaning.options import clean_options

STOPPED = f"fio: {SIGNAL_LINE}\n"
FIELDS = re.compile(
    r"timestamp|jobs|client_stats|disk_util|groupid|error|first_error|total_err|elapsed|port"
    r"|job_runtime|usr_cpu|sys_cpu|read|write|trim|mixed|sync|io_k?bytes|runtime"
    r"|(total|short|drop|read|write)_ios|(bw|iops)(_(bytes|min|max|agg|mean|dev|stddev|samples))?"
    r"|[cs]?lat(_ns)?|min|max|mean|stddev|N|percentile|bins|iodepth_level|(aggr_)?util"
    r"|steadystate|attained|data"
)
# The keys of these are depths, percentages or latencies.
TABLES = ("iodepth_level", "percentile", "bins")
TABLE_KEY = re.compile(r"(>=)?\d{1,15}(\.\d{1,15})?")


def clean_json(text: str, aliases: Aliases, limits: Limits) -> str:
    try:
        documents = json_documents(text, limits)
    except BadFileError:
        documents = []
    return "".join(
        f"{STOPPED if stopped else ''}{json.dumps(_fields(document, aliases), indent=2)}\n"
        for document, stopped in documents or json_documents(as_printed(text), limits)
    )


def version_text(version: tuple[int, ...]) -> str:
    return f"fio-{'.'.join(map(str, version))}"


def _fields(found: Json, aliases: Aliases, *, is_table: bool = False) -> Json:
    kept: Json = {}
    for key, value in found.items():
        match key, value:
            case "fio version", str():
                kept[key] = version_text(parse_version(value))
            case "jobname", _:
                kept[key] = aliases.name(str(value))
            case "hostname", _:
                kept[key] = aliases.host(str(value))
            case "name", _:
                kept[key] = aliases.disk(str(value))
            case "global options" | "job options", dict():
                kept[key] = clean_options(value, aliases)
            case "global options", [dict(first), *_]:
                kept[key] = clean_options(first, aliases)
            case _ if (TABLE_KEY if is_table else FIELDS).fullmatch(key):
                kept[key] = _value(value, aliases, is_table=key in TABLES)
    return kept


def _value(value: Any, aliases: Aliases, *, is_table: bool) -> Any:
    match value:
        case dict():
            return _fields(value, aliases, is_table=is_table)
        case list():
            return [_fields(each, aliases) for each in value if isinstance(each, dict)]
    return value if isinstance(value, int | float) else None
