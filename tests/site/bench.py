"""A test host of its own for one test, on a real site and Redis."""

from tests.programs import wait_for
from tests.rig.loops import disk_image, loop_device
from tests.rig.paced import paced_disk
from tests.rig.worker import WorkerProcess

ENDED = ("done", "failed", "cancelled")


class Bench:
    def __init__(self, site, api, redis, folder, stack):
        self.site, self.api, self.redis, self.folder, self.stack = site, api, redis, folder, stack
        self.name = folder.name
        self.drive = None
        self.token = api.post("hosts/", name=self.name)["token"]

    def loop(self, name="disk"):
        return self.stack.enter_context(loop_device(disk_image(self.folder / name)))

    def paced(self, pace):
        return self.stack.enter_context(paced_disk(self.folder / "paced", pace))

    def start_worker(self, device, **changes):
        access = {
            "server": self.site.url,
            "token": self.token,
            "broker": self.site.env["REDIS_URL"],
        }
        worker = WorkerProcess(self.folder / "worker", **access | changes, devices=[device])
        return self.stack.enter_context(worker)

    def order(self, workload="sustained-write", **more):
        (device,) = self.api.get(f"hosts/{self.name}/")["devices"]
        self.drive = self.drive or self.api.add_drive(self.name, device["size_bytes"] or 1)
        order = {
            "device": "bay1",
            "drive": self.drive,
            "workload": workload,
            "rest_seconds": 0,
        } | more
        reply = self.api.http.post(
            f"hosts/{self.name}/runs/", json=order | {"confirm_erase": device["identity"]}
        )
        return reply.json()

    def writing(self, run_id):
        def progress():
            found = self.api.get(f"runs/{run_id}/")["progress"]
            return found if found and len(found["curve"]) > 2 else None

        return wait_for(progress, "the live curve")
