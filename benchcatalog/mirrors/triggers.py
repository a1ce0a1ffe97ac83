"""The database triggers that note each change in the transaction that makes it.

Django's signals would miss the conditional UPDATEs and bulk writes by which most rows change.
"""

from django.db import connection, transaction

from benchcatalog.mirrors.models import PendingChange
from benchcatalog.mirrors.watched import WATCHES, Watch

PREFIX = "mirrors_watch_"
ROWS_OF_EVENT = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}


def _wanted() -> dict[str, tuple[Watch, str]]:
    return {
        f"{PREFIX}{number:02}_{event.lower()}": (watch, event)
        for number, watch in enumerate(WATCHES)
        for event in (["UPDATE"] if watch.only_updates else ROWS_OF_EVENT)
    }


def _names_in(table: str, column: str) -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {column} FROM {table} WHERE {column} LIKE %s", [f"{PREFIX}%"])
        return {name for (name,) in cursor.fetchall()}


def _is_postgres() -> bool:
    return connection.vendor == "postgresql"


def triggers_are_installed() -> bool:
    catalog = ("pg_trigger", "tgname") if _is_postgres() else ("sqlite_master", "name")
    return _names_in(*catalog) == _wanted().keys()


@transaction.atomic
def remove_triggers() -> None:
    with connection.cursor() as cursor:
        if _is_postgres():
            for name in _names_in("pg_proc", "proname"):
                cursor.execute(f"DROP FUNCTION IF EXISTS {name} CASCADE")
        else:
            for name in _names_in("sqlite_master", "name"):
                cursor.execute(f"DROP TRIGGER {name}")


@transaction.atomic
def install_triggers() -> None:
    remove_triggers()
    with connection.cursor() as cursor:
        for name, (watch, event) in _wanted().items():
            for statement in _statements(name, watch, event):
                cursor.execute(statement)


def _statements(name: str, watch: Watch, event: str) -> list[str]:
    records = " UNION ".join(watch.records.format(row=row) for row in ROWS_OF_EVENT[event])
    body = (
        f'BEGIN INSERT INTO {PendingChange._meta.db_table} (type, "key") '
        f"SELECT '{watch.type}', CAST(changed.key AS text) FROM ({records}) changed;"
    )
    trigger = f"CREATE TRIGGER {name} AFTER {event} ON {watch.model._meta.db_table} FOR EACH ROW"
    if event == "UPDATE":
        differs = "IS DISTINCT FROM" if _is_postgres() else "IS NOT"
        changes = (f'OLD."{column}" {differs} NEW."{column}"' for column in watch.columns)
        trigger += f" WHEN ({' OR '.join(changes)})"
    if not _is_postgres():
        return [f"{trigger} {body} END"]
    return [
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ {body} RETURN NULL; END $$",
        f"{trigger} EXECUTE FUNCTION {name}()",
    ]
