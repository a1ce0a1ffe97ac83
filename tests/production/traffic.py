"""Uploads that keep coming while something breaks, and what must hold for them afterwards."""

import threading
from functools import cache
from itertools import count

import httpx
import pytest

from tests.logs import LOG_NAME, MB, bandwidth_log, steps
from tests.programs import wait_for

SENDERS = 2


def slow_speed(number):
    return 50 + number


@cache
def files_of(number):
    """Each number has a sustained speed of its own, so that mixed-up runs would show."""
    speeds = steps((2_000, 900), (18_000, slow_speed(number)))
    return {LOG_NAME: bandwidth_log(speeds, 100), "notes.txt": f"upload {number}".encode()}


def assert_finished_whole(api, run_id, number):
    run = api.run_in(run_id, "done", "failed")
    assert (run["state"], run["error"]) == ("done", "")
    [measurement] = run["measurements"]
    sustained = measurement["curve"]["sustained_bytes_per_second"]
    assert sustained == pytest.approx(slow_speed(number) * MB, abs=0.4 * MB)
    stored = {file["name"]: api.http.get(f"files/{file['id']}/").content for file in run["files"]}
    assert stored == files_of(number)


class Traffic:
    def __init__(self, api, name, first_number=0):
        self.api = api
        self.drive = api.add_drive(name)
        self.acknowledged = {}
        # The HTTP status, or None where the connection broke.
        self.refused = {}
        self._numbers = count(first_number)
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._keep_sending) for _ in range(SENDERS)]

    def _keep_sending(self):
        while not self._stop.wait(0.4):
            number = next(self._numbers)
            try:
                reply = self.api.upload(self.drive, files_of(number))
            except httpx.TransportError:
                self.refused[number] = None
                self._stop.wait(0.5)
                continue
            if reply.status_code == 202:
                self.acknowledged[number] = reply.json()["id"]
            else:
                self.refused[number] = reply.status_code
                self._stop.wait(0.5)

    def statuses(self):
        """A refusal that comes before the body is read may break the connection instead."""
        return set(self.refused.values()) - {None}

    def wait_for_acknowledged(self, more=2):
        goal = len(self.acknowledged) + more
        wait_for(lambda: len(self.acknowledged) >= goal, "uploads to be acknowledged")

    def wait_for_refused(self, more=2):
        goal = len(self.refused) + more
        wait_for(lambda: len(self.refused) >= goal, "uploads to be refused")

    def assert_each_finished_once(self, site):
        """A refused upload is whole or absent, so sending it again gives one run as well."""
        for number, run_id in self.acknowledged.items():
            assert_finished_whole(self.api, run_id, number)
            assert site.log.count(f"run {run_id}: analysed") <= 1
        run_ids = set(self.acknowledged.values())
        for number in self.refused:
            run_id = self.api.upload(self.drive, files_of(number)).raise_for_status().json()["id"]
            assert_finished_whole(self.api, run_id, number)
            run_ids.add(run_id)
        sent = len(self.acknowledged) + len(self.refused)
        assert self.api.get("runs/", drive=self.drive)["count"] == len(run_ids) == sent
        assert "match their checksums" in site.command("verify")
        print(f"{len(self.acknowledged)} acknowledged, refused: {list(self.refused.values())}")

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
