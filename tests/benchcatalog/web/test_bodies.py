"""tests/site/test_broken_uploads.py does the like over real connections."""

import io
from dataclasses import replace

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from benchcatalog.accounts.maintainers import issue_token
from runs.models import Run
from tests.catalog import make_drive
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db
RUNS = "/api/v1/runs/"


@pytest.fixture
def body():
    fields = {"drive": make_drive().slug, "files": ContentFile(cliff_log(), LOG_NAME)}
    return encode_multipart(BOUNDARY, fields)


def post(client, body, **environ):
    return client.generic("POST", RUNS, body, MULTIPART_CONTENT, **environ)


def chunked(client, body, **environ):
    streamed = {"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input": io.BytesIO(body)}
    return post(client, b"-", CONTENT_LENGTH="", **streamed, **environ)


def refusal(reply):
    return reply.status_code, reply.json()["errors"][0]["code"]


@pytest.mark.parametrize("missing_bytes", [3, 4, 5, len(BOUNDARY) + 8, 1000])
def test_a_cut_upload_is_refused_whatever_length_it_declares(api, body, missing_bytes):
    part = body[:-missing_bytes]
    assert refusal(post(api, body, **{"wsgi.input": io.BytesIO(part)})) == (408, "incomplete")
    assert refusal(post(api, part)) == (408, "incomplete")
    assert not Run.objects.exists()


@pytest.mark.parametrize("ending", [b"", b"\r\nAn epilogue.\r\n"])
def test_what_follows_the_closing_boundary_does_not_matter(api, body, ending):
    assert post(api, body.rstrip() + ending).status_code == 202


def test_a_chunked_upload_needs_a_server_that_can_end_it(api, body):
    assert refusal(chunked(api, body)) == (411, "length_required")
    assert chunked(api, body, **{"wsgi.input_terminated": True}).status_code == 202


def test_a_chunked_upload_has_the_same_limit(api, body, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=len(body) - 1)
    assert refusal(chunked(api, body, **{"wsgi.input_terminated": True})) == (413, "too_large")


def test_a_large_body_is_not_read_for_a_stranger(client):
    reader = issue_token(User.objects.create(username="reader"))
    for token, expected in [
        ("", (401, "not_authenticated")),
        ("Token wrong", (401, "authentication_failed")),
        ("Token host_wrong", (401, "authentication_failed")),
        (f"Token {reader}", (403, "permission_denied")),
    ]:
        stream = io.BytesIO(bytes(10**5))
        reply = post(client, stream.getvalue(), HTTP_AUTHORIZATION=token, **{"wsgi.input": stream})
        assert (refusal(reply), stream.tell()) == (expected, 0)
