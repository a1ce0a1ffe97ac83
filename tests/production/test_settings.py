import re
from dataclasses import fields

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from benchcatalog.celery import require_redis_login
from benchcatalog.operations.environment import flag, service_url, whole_number
from benchcatalog.visitors.limits import CheckLimits
from runs.fio.limits import Limits
from tests.production.stack import REPOSITORY
from tests.rig.redis import RedisServer, documented_acl


def test_the_manual_lists_every_setting_and_no_other():
    files = ("settings.py", "operations/environment.py")
    source = "".join((REPOSITORY / "benchcatalog" / name).read_text() for name in files)
    read = set(re.findall(r"""["'](BENCHCATALOG_\w+|DATABASE_URL|REDIS_URL)["']""", source))
    read |= {f"BENCHCATALOG_MAX_{limit.name.upper()}" for limit in fields(Limits)}
    read |= {f"BENCHCATALOG_CHECK_{limit.name.upper()}" for limit in fields(CheckLimits)}
    manual = (REPOSITORY / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `(BENCHCATALOG_\w+|\w+_URL)`", manual, re.M)) == read


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "reddis://:hunter2@127.0.0.1",
        "redis://:hunter2/x@127.0.0.1:1/0",
        "redis://:1#hunter2@127.0.0.1:1/0",
    ],
)
def test_a_bad_url_is_refused_without_showing_its_password(monkeypatch, url):
    monkeypatch.setenv("SOME_URL", url)
    with pytest.raises(ImproperlyConfigured, match="SOME_URL must look like redis://") as refusal:
        service_url("SOME_URL", "redis")
    assert "hunter2" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_typos_are_errors(monkeypatch):
    monkeypatch.setenv("SOME_FLAG", "ture")
    monkeypatch.setenv("SOME_COUNT", "0")
    with pytest.raises(ImproperlyConfigured, match="SOME_FLAG"):
        flag("SOME_FLAG")
    with pytest.raises(ImproperlyConfigured, match="SOME_COUNT"):
        whole_number("SOME_COUNT", 2)
    assert whole_number("SOME_COUNT", 2, least=0) == 0


@pytest.mark.slow
def test_the_site_does_not_start_on_a_redis_that_refuses_it(settings, tmp_path):
    with RedisServer(tmp_path, "requirepass right", documented_acl("bench1", "hunter2")) as redis:
        for url, problem in [
            (redis.url, "user name or password"),
            (redis.url_for("", "hunter2"), "user name or password"),
            (redis.url_for("bench1", "hunter2"), "read its queue"),
            (redis.url_for("", "right") + "99", "database number"),
        ]:
            settings.REDIS_URL = url
            for command in ("serve", "analyser", "scheduler"):
                with pytest.raises(CommandError, match=f"REDIS_URL .*{problem}") as refusal:
                    call_command(command)
                assert "hunter2" not in str(refusal.value)
        settings.REDIS_URL = redis.url_for("", "right")
        require_redis_login()
    # Nor is a Redis that is down a reason not to start.
    require_redis_login()
