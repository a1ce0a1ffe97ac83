"""What a visitor does, in short."""

import json
import re
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from benchcatalog.visitors import tasks
from benchcatalog.visitors.reading import answer_for
from runs.fio.check_note import FILE_NAME, note_text
from runs.fio.records import CheckNote
from tests.logs import LOG_NAME, cliff_log

API = "/api/v1/checks/"


def analysing_in_this_process():
    """Starting Python for each check would take most of the tests' time."""

    def answer(sent, kept, ours):
        limits = json.loads(tasks._order(kept))["limits"]
        return tasks._interpret(0, json.dumps(answer_for(sent, kept, limits)).encode())

    return patch.object(tasks, "_answer_of_child", answer)


def send(files=None, address="192.0.2.1", to=API, **fields):
    given = {LOG_NAME: cliff_log()} if files is None else files
    parts = [SimpleUploadedFile(name, content) for name, content in given.items()]
    return Client().post(to, {"files": parts, **fields}, REMOTE_ADDR=address)


def checked(files=None, **fields):
    """The check as the API shows it once it is analysed."""
    reply = send(files, **fields)
    assert reply.status_code == 202, reply.text
    assert tasks.analyse_next_check()
    return Client().get(f"{API}{reply.json()['id']}/").json()


def page_of(files=None, **fields):
    return f"/check/{checked(files, **fields)['id']}/"


def text_of(reply):
    return " ".join(re.sub(r"<[^>]*>", " ", reply.text).split())


def noted(model="Testco One 20GB", capacity_bytes=20 * 10**9, **more):
    return {FILE_NAME: note_text(CheckNote(model, capacity_bytes, **more)).encode()}


def offer(page, drive=None, **fields):
    named = {"manufacturer": "Newco", "model": "Two", "capacity": "20 GB", "kind": "ssd"}
    usual = ({"drive": drive.slug} if drive else named) | {"step": "offer", "agree": "on"}
    return Client().post(f"{page}offer/", usual | {"credit": "Kim"} | fields)
