import io
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from benchcatalog.visitors.admission import group_of, network_of
from benchcatalog.visitors.models import Attempt, Check
from benchcatalog.visitors.tasks import MAX_ATTEMPTS, analyse_next_check, delete_expired
from tests.archives import tarred, zipped
from tests.benchcatalog.visitors.steps import API, checked, send, text_of
from tests.logs import LOG_NAME, bandwidth_log, cliff_log, fio_files, steps

MB = 10**6


class Unreadable(io.RawIOBase):
    def read(self, size=-1):
        raise AssertionError("The body was read.")


def announce(size_bytes, to=API, address="192.0.2.1"):
    """A request whose body must not be touched."""
    meta = {"CONTENT_LENGTH": str(size_bytes), "wsgi.input": Unreadable(), "REMOTE_ADDR": address}
    return Client().generic("POST", to, CONTENT_TYPE="multipart/form-data; boundary=b", **meta)


def refusal(reply):
    return reply.status_code, reply.json()["errors"][0]["code"]


def test_uploads_are_off_unless_turned_on(settings, client):
    settings.VISITOR_UPLOADS = False
    assert refusal(announce(MB)) == (403, "uploads_off")
    assert announce(MB, "/check/").status_code == 403
    page = client.get("/check/")
    assert "--ioengine=windowsaio" in page.text
    assert "<form" not in page.text


def test_the_steps_say_where_the_package_comes_from(settings, client):
    page = client.get("/check/").text
    assert "a copy of its source" in page and "--from . benchcatalog check" in page
    settings.PACKAGE_URL = url = "https://files.example/benchcatalog-1-py3-none-any.whl"
    page = client.get("/check/").text
    assert page.count(f"{url} benchcatalog check") == 3
    assert "a copy of its source" not in page


def test_the_page_states_the_limits_that_are_set(client, limit):
    assert "20 MB sent, 100 MB unpacked, 200 files, 10 checks an hour" in client.get("/check/").text
    limit(per_hour=3, total_bytes=5 * 10**9)
    assert "3 checks an hour for an address, and 5 GB for all" in client.get("/check/").text


def test_too_much_is_refused_before_it_is_read():
    reply = announce(20 * MB + 1)
    assert refusal(reply) == (413, "too_large")
    assert "20 MB" in reply.text
    assert "at most 20 MB" in announce(20 * MB + 1, "/check/").text


def test_a_chunked_body_is_held_to_the_same_limit(limit):
    limit(upload_bytes=100_000)
    meta = {"wsgi.input": io.BytesIO(bytes(200_000)), "wsgi.input_terminated": True}
    reply = Client().generic("POST", API, HTTP_TRANSFER_ENCODING="chunked", **meta)
    assert refusal(reply) == (413, "too_large")


def test_only_a_new_check_may_be_large():
    page = f"/check/{send().json()['id']}/"
    assert announce(MB, f"{page}offer/").status_code == 403
    assert announce(MB, "/api/v1/runs/").status_code == 401


def test_an_address_gets_its_share_of_each_hour(limit, client):
    limit(per_hour=2)
    for address in ("2001:db8::1", "2001:db8::2"):
        # Deleting a check gives nothing back.
        assert client.delete(f"{API}{send(address=address).json()['id']}/").status_code == 204
    reply = announce(MB, address="2001:db8::ffff:3")
    assert refusal(reply) == (429, "throttled")
    assert 3500 < int(reply["Retry-After"]) <= 3600
    assert "Try again in 60 min" in client.get("/check/", REMOTE_ADDR="2001:db8::9").text
    assert send(address="2001:db8:0:1::1").status_code == 202
    assert "2001" not in str(list(Attempt.objects.values_list("network_digest")))

    Attempt.objects.update(created_at=F("created_at") - timedelta(hours=1))
    assert send(address="2001:db8::1").status_code == 202
    delete_expired()
    assert Attempt.objects.count() == 1


@pytest.mark.parametrize(
    ("address", "network"),
    [
        ("192.0.2.7", "192.0.2.7"),
        ("192.0.2.7:5000", "192.0.2.7"),
        ("::ffff:192.0.2.7", "192.0.2.7"),
        ("[2001:DB8::7]:5000", "2001:db8::/64"),
        ("fe80::1%eth0", "fe80::/64"),
        ("nonsense", "unknown"),
    ],
)
def test_ways_to_write_an_address_count_as_one(address, network):
    assert network_of(address) == network


def test_an_empty_form_costs_nothing_but_a_large_failure_does(limit):
    limit(per_hour=1, files=1)
    assert refusal(send({}, text=" \n")) == (400, "required")
    assert refusal(send({"a": bytes(MB), "b": b"1"})) == (413, "too_large")
    assert refusal(send()) == (429, "throttled")


def test_empty_forms_are_not_free_without_end(limit, monkeypatch):
    limit(per_hour=1)
    monkeypatch.setattr("benchcatalog.visitors.admission.FREE_MISTAKES_PER_HOUR", 2)
    assert [send({}).status_code for _ in range(4)] == [400, 400, 400, 429]


def test_the_total_counts_uploads_that_are_still_arriving(limit):
    limit(total_bytes=3 * MB, share_percent=100)
    first = send({"a": bytes(MB)}).json()["id"]
    Attempt.objects.create(network_digest="slow", reserved_bytes=MB)
    assert refusal(announce(MB)) == (429, "full")
    Client().delete(f"{API}{first}/")
    assert send({"a": bytes(MB)}).status_code == 202


def test_the_total_holds_for_what_an_archive_unpacks_to(limit, check_files):
    log = bandwidth_log(steps((30_000, 100), noise=0.3))
    archive = tarred({LOG_NAME: log}, "w:xz")
    limit(total_bytes=len(archive) + 10_000)
    assert "has no room" in checked({"run.tar.xz": archive})["error"]
    assert check_files() == []


def stranger_to(address):
    """Groups depend on the site's secret key."""
    others = (f"198.51.100.{number}" for number in range(256))
    return next(each for each in others if group_of(each) != group_of(address))


def test_a_network_fills_only_its_share_however_long_it_tries(limit, client):
    limit(total_bytes=25 * MB)
    sent = [send({"a": bytes(MB)}, f"2001:db8:0:{number}::1") for number in range(2)]
    Attempt.objects.all().delete()
    reply = announce(MB, address="2001:db8:0:ffff::1")
    assert (refusal(reply), "share of the space" in reply.text) == ((429, "full"), True)
    assert send({"a": bytes(3 * MB)}, stranger_to("2001:db8::1")).status_code == 202
    client.delete(f"{API}{sent[0].json()['id']}/")
    assert send({"a": bytes(MB)}, "2001:db8::1").status_code == 202


def test_a_share_counts_what_is_arriving_and_what_an_archive_unpacks_to(limit):
    archive = tarred({LOG_NAME: bandwidth_log(steps((30_000, 100), noise=0.3))}, "w:xz")
    limit(total_bytes=10 * (len(archive) + 60_000))
    Attempt.objects.create(address_group=group_of("192.0.2.1"), reserved_bytes=50_000)
    assert refusal(announce(len(archive) + 20_000)) == (429, "full")
    assert "share of the space" in checked({"run.tar.xz": archive})["error"]


def test_a_group_is_too_large_to_name_an_address():
    assert len({group_of(f"10.0.{n // 256}.{n % 256}") for n in range(2000)}) in range(200, 257)


def test_a_long_queue_takes_no_more(limit):
    limit(waiting=1)
    send()
    assert refusal(announce(MB)) == (429, "busy")
    analyse_next_check()
    assert send().status_code == 202


def test_files_are_counted_loose_and_in_archives():
    many = {f"{number}.txt": b"1" for number in range(200)}
    assert send(many).status_code == 202
    Check.objects.all().delete()
    assert "at most 200 files" in send(many | {"more": b"1"}).text
    error = checked({"all.zip": zipped(many | {"more": b"1"})})["error"]
    assert error == "There are more than 200 files, the limit for a check."


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_that_unpacks_to_too_much_fails_and_is_deleted(pack, limit, check_files):
    limit(unpacked_bytes=MB)
    check = checked({"bomb": pack({LOG_NAME: b"1, 1, 1, 0\n" * 100_000})})
    assert check["state"] == "failed"
    assert check["error"] == "The files unpack to more than 1 MB, the limit for a check."
    assert check_files() == []


@pytest.mark.slow
def test_pasted_text_may_be_larger_than_a_form_field():
    check = checked({}, text=fio_files("normal-text")["result.txt"].decode() + " " * 3 * MB)
    assert check["state"] == "done"


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", "{}"),
        ("multipart/form-data", ""),
        ("multipart/form-data; boundary=b", f"--b\r\nx: {'y' * 20_000}\r\n\r\n\r\n--b--"),
        (
            "multipart/form-data; boundary=b",
            "--b\r\nContent-Disposition: form-data; name=files; filename*=x''%20\r\n\r\n\r\n--b--",
        ),
    ],
    ids=["json", "no boundary", "long header", "odd charset"],
)
def test_what_is_no_form_is_refused(client, content_type, body):
    assert client.generic("POST", API, body, content_type).status_code == 400


def test_a_form_keeps_its_folders_and_the_bytes_of_its_text(client):
    log, text = cliff_log(), fio_files("normal-text")["result.txt"].decode().encode("utf-16")
    parts = {
        f'name="files"; filename="Über/{LOG_NAME}"': log,
        f'name="files"; filename="/home/kim/{LOG_NAME}"': log,
        'name="other"; filename="x"': b"x",
        'name="text"': text,
    }
    body = b"".join(
        f"--B\r\nContent-Disposition: form-data; {header}\r\n\r\n".encode() + content + b"\r\n"
        for header, content in parts.items()
    )
    reply = client.generic("POST", API, body + b"--B--\r\n", "multipart/form-data; boundary=B")
    assert analyse_next_check()
    found = client.get(f"{API}{reply.json()['id']}/").json()["measurements"]
    assert {each["file"] for each in found} == {f"Über/{LOG_NAME}", LOG_NAME, "pasted.txt"}


@pytest.mark.slow
def test_the_analysis_has_a_process_of_its_own(own_process):
    assert checked()["measurements"][0]["curve"]["cliff"]["at_seconds"] == 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cap", "said"),
    [({"cpu_seconds": 1}, "longer than a check may: 1 s"), ({"memory_bytes": 200 * MB}, "memory")],
)
def test_the_analysis_is_capped(own_process, limit, check_files, cap, said):
    limit(**cap)
    reports = {f"{n}.json": b'{"jobs": [' + b"[1]," * 4 * MB + b"1]}" for n in range(5)}
    check = checked({"heavy.zip": zipped(reports | {LOG_NAME: cliff_log()})})
    assert said in check["error"]
    assert check_files() == []


def test_a_check_whose_process_died_is_tried_again_but_not_for_ever(client):
    lucky, doomed = (f"{API}{send().json()['id']}/" for _ in range(2))
    Check.objects.update(analysis_attempts=1, analysis_lease_until=timezone.now() + timedelta(1))
    assert not analyse_next_check()
    assert "Reading your files" in text_of(client.get(client.get(lucky).json()["page_url"]))
    Check.objects.update(analysis_lease_until=timezone.now())
    assert analyse_next_check()
    Check.objects.update(analysis_attempts=MAX_ATTEMPTS)
    assert analyse_next_check()
    assert [client.get(each).json()["state"] for each in (lucky, doomed)] == ["done", "failed"]
