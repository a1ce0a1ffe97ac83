"""The compose file: what it declares, and what its commands do together."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
import redis

from tests.production.conftest import HOST_PASSWORD, REQUESTS_PER_MINUTE
from tests.production.stack import REPOSITORY, REQUIRED, SECRETS, compose_config, compose_services
from tests.production.traffic import assert_finished_whole, files_of
from tests.programs import require, wait_for
from tests.rig import processes
from tests.rig.redis import documented_acl

pytestmark = pytest.mark.slow


def visit(stack, path, client="192.0.2.1", **headers):
    """As the proxy would pass a visitor on."""
    proxied = {"Host": "catalog.example", "X-Forwarded-Proto": "https", "X-Forwarded-For": client}
    return httpx.get(stack.url + path, headers=proxied | headers, timeout=30)


@pytest.mark.parametrize("missing", REQUIRED)
def test_secrets_have_no_defaults(tmp_path, missing):
    config = compose_config(tmp_path, {k: v for k, v in REQUIRED.items() if k != missing})
    assert config.returncode != 0
    assert missing in config.stderr


def test_only_the_site_is_published_and_only_to_this_machine(tmp_path):
    services = compose_services(tmp_path, REQUIRED)
    ports = [(name, p["host_ip"]) for name, each in services.items() for p in each.get("ports", [])]
    assert ports == [("web", "127.0.0.1")]
    assert "test-host" not in services


def test_the_test_host_profile_gets_its_device_and_none_of_the_sites_secrets(tmp_path):
    values = REQUIRED | {"TEST_DEVICE": "/dev/example"}
    host = compose_services(tmp_path, values, "--profile=test-host")["test-host"]
    assert [device["source"] for device in host["devices"]] == ["/dev/example"]
    assert not any(secret in str(host) for secret in SECRETS.values())


def test_the_tls_example_opens_only_the_tls_port(tmp_path):
    example = REPOSITORY / "examples/compose.redis-tls.yml"
    shutil.copy(example, tmp_path / "docker-compose.override.yml")
    service = compose_services(tmp_path, REQUIRED)["redis"]
    assert [port["target"] for port in service["ports"]] == [6380]
    assert service["command"][:2] == ["--appendonly", "yes"]


def test_deployment_checks_are_clean(stack):
    assert "no issues" in stack.command("check", "--deploy", "--fail-level=WARNING")


def test_postgresqls_health_check(stack):
    _, program, *arguments = stack.definitions["postgres"]["healthcheck"]["test"]
    arguments = [each.replace("5432", str(stack.postgres.port)) for each in arguments]
    subprocess.run([require(program, "postgresql"), *arguments], check=True)


def test_https_is_enforced(stack):
    plain = httpx.get(f"{stack.url}/drives/", headers={"Host": "catalog.example"})
    assert plain.headers["Location"] == "https://catalog.example/drives/"
    page = visit(stack, "/manage/login/")
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert "Secure" in page.headers["Set-Cookie"]
    assert "script-src 'self'" in page.headers["Content-Security-Policy"].split("; ")
    assert visit(stack, "/", Host="elsewhere.example").status_code == 400


def test_the_rate_limit_follows_the_client_across_gunicorn_workers(stack):
    def ask(forged):
        return visit(stack, "/api/v1/hosts/", f"198.51.100.{forged}, 192.0.2.7").status_code

    assert {ask(number) for number in range(REQUESTS_PER_MINUTE)} == {200}
    workers = processes.children(processes.child_named(stack.web.process.pid, "web server"))
    assert len(workers) == 2
    processes.kill(*workers)
    assert ask(99) == 429
    assert visit(stack, "/api/v1/hosts/", "192.0.2.8").status_code == 200


def test_redis_wants_a_password_and_confines_test_hosts(stack):
    def connect(**login):
        return redis.Redis("127.0.0.1", stack.redis_port, protocol=2, retry=None, **login)

    with pytest.raises(redis.AuthenticationError):
        connect().ping()
    site = connect(password=SECRETS["REDIS_PASSWORD"])
    assert site.config_get("appendonly") == {"appendonly": "yes"}
    site.execute_command("ACL SETUSER", *documented_acl("bench9", "x").split()[1:])
    documented, given = site.acl_getuser("bench9"), site.acl_getuser("bench1")
    assert sorted(given["commands"]) == sorted(documented["commands"])
    host = connect(username="bench1", password=HOST_PASSWORD)
    site.lpush("host.bench1", "for you")
    assert host.brpop("host.bench1", 1)[1] == b"for you"
    for queue in ("host.bench2", "analysis"):
        with pytest.raises(redis.exceptions.NoPermissionError):
            host.brpop(queue, 1)


def test_ten_different_and_ten_identical_uploads_at_once(stack, stack_api):
    drive = stack_api.add_drive("Crowded")
    numbers = [*range(10), *[10] * 10]
    uploads = [files_of(number) for number in numbers]
    folders_before = len(list(stack.data_dir.glob("raw/*")))
    begun = {analyser: analyser.log.count(": analysing") for analyser in stack.analysers}
    with ThreadPoolExecutor(len(uploads)) as pool, closing(stack.postgres.connect()) as database:
        # No analysis ends while its drive is locked, so the quicker analyser cannot take them all.
        database.execute("BEGIN")
        database.execute("SELECT FROM drives_drive WHERE slug = %s FOR NO KEY UPDATE", [drive])
        sending = pool.map(lambda files: stack_api.upload(drive, files, host="new"), uploads)
        wait_for(
            lambda: all(each.log.count(": analysing") > count for each, count in begun.items()),
            "both analysers to take a run",
        )
    replies = list(sending)
    assert sorted(reply.status_code for reply in replies) == [200] * 9 + [202] * 11
    runs = {(reply.json()["id"], number) for reply, number in zip(replies, numbers, strict=True)}
    assert len(runs) == stack_api.get("runs/", drive=drive)["count"] == 11
    for run_id, number in runs:
        assert_finished_whole(stack_api, run_id, number)
    lines = [f"run {run_id}: analysed" for run_id, _ in runs]
    wait_for(lambda: all(line in stack.log for line in lines), "the lines that follow the commits")
    assert [stack.log.count(line) for line in lines] == [1] * 11
    assert all(any(line in analyser.log for line in lines) for analyser in stack.analysers)
    assert len(list(stack.data_dir.glob("raw/*"))) == folders_before + 11


def test_no_secret_reaches_a_log(stack, stack_api):
    stack_api.get("runs/")
    token = stack_api.http.headers["Authorization"].split()[1]
    for secret in (*SECRETS.values(), HOST_PASSWORD, token, "key="):
        assert secret not in stack.log
    assert "createsuperuser" in stack.web.log
