"""A real `benchcatalog worker` process."""

import json
import subprocess
from pathlib import Path

from tests.programs import BENCHCATALOG, wait_for


def config_text(devices=(), **settings):
    def pairs(table):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())

    return pairs(settings) + "".join(f"\n[[devices]]\n{pairs(device)}" for device in devices)


def is_running(pid):
    """A zombie has ended, whether or not anything has reaped it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


class WorkerProcess:
    """Keeps its config, state and log in `folder`, across `stop` or `kill` and `start`."""

    def __init__(self, folder, *, server, token, broker, devices, env=None):
        folder.mkdir(exist_ok=True)
        self.state_dir = folder / "state"
        self.process = None
        self._log = folder / "worker.log"
        self._env = env
        config = folder / "worker.toml"
        self.command = [BENCHCATALOG, "worker", "--config", str(config)]
        settings = {"server": server, "token": token, "broker": broker}
        config.write_text(
            config_text(devices, **settings, state_dir=str(self.state_dir), heartbeat_seconds=0.25)
        )

    @property
    def log(self):
        return self._log.read_text()

    def start(self, wait=True):
        """With `wait`, returns once the site has the worker's first report."""
        self._log.touch()
        earlier = len(self.log)
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self._env)

        def registered():
            assert self.process.poll() is None, self.log
            return any(said in self.log[earlier:] for said in ("Taking runs", "take no runs"))

        if wait:
            wait_for(registered, "the worker to register")

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def fio_pids(self):
        """Note these before a kill, and ask `is_running` after it."""
        pids = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                name, _, fields = stat.read_text().partition(" (")[2].rpartition(") ")
                in_state_dir = name == "fio" and (stat.parent / "cwd").readlink().is_relative_to(
                    self.state_dir
                )
            except OSError:
                continue
            if in_state_dir and fields[0] != "Z":
                pids.append(int(stat.parent.name))
        return pids

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        # pytest shows this when the test has failed.
        print(self.log)
