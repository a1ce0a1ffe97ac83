"""Building and running images with buildah alone: no Docker engine, and storage of its own.

A container here is a chroot, and shares this machine's network.
"""

import json
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tests.production.stack import REPOSITORY
from tests.programs import require
from tests.rig.processes import kill_tree

BASIC_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# $0 is the container's root. The worker knows a loop device only if it sees its backing file, $1.
CHROOT = """
mount -t proc proc "$0/proc"
mount --read-only -t sysfs sysfs "$0/sys"
mkdir -p "$0${1%/*}"
touch "$0$1"
mount --read-only --bind "$1" "$0$1"
shift
exec chroot "$0" "$@"
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


class Buildah:
    """Keeps every image and container under `folder`."""

    def __init__(self, folder):
        self.program = [require("buildah", "buildah")]
        self.program += [f"--root={folder / 'root'}", f"--runroot={folder / 'run'}"]
        self.env = os.environ | {"BUILDAH_ISOLATION": "chroot", "TMPDIR": str(folder)}

    def __call__(self, *arguments):
        return run(*self.program, *arguments, env=self.env).strip()

    def why_pull_fails(self, image):
        """None if the image was pulled."""
        command = [*self.program, "pull", "--quiet", "--retry=0", image]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        return done.stderr.strip().splitlines()[-1] if done.returncode else None

    def build(self, target):
        # With --layers, the second target reuses the stage that both start from.
        self("build", "--pull-never", "--layers", "--target", target, "--tag", target, REPOSITORY)
        return target

    def config(self, image):
        return json.loads(self("inspect", "--type=image", image))["OCIv1"]["config"]

    @contextmanager
    def container(self, image, *run_flags):
        """Its commands get the image's user, environment and working folder."""
        name = self("from", "--pull-never", image)
        try:
            root = Path(self("mount", name))
            yield Container(name, root, [*self.program, "run", *run_flags, name, "--"], self.env)
        finally:
            self("rm", name)

    @contextmanager
    def container_with_disk(self, image, loop):
        """As Compose's `devices:`, which passes in this one disk, for an image that runs as root.

        `buildah run` hides /sys/dev, where lsblk looks a disk up, so this is a plain chroot.
        """
        config = self.config(image)
        assert not config.get("User")
        with self.container(image) as container:
            for node in (*BASIC_DEVICES, loop.path):
                run("cp", "--archive", "--remove-destination", node, container.root / "dev")
            prefix = ["unshare", "--mount", "sh", "-ec", CHROOT, container.root, loop.backing_file]
            env = dict(each.split("=", 1) for each in config["Env"])
            yield replace(container, prefix=prefix, env=env)


@dataclass(frozen=True)
class Container:
    name: str
    root: Path
    prefix: list
    env: dict

    def run(self, *command):
        return run(*self.prefix, *command, env=self.env)

    @contextmanager
    def started(self, command, log):
        with log.open("a") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            process = subprocess.Popen([*self.prefix, *command], env=self.env, **streams)
        try:
            yield process
        finally:
            kill_tree(process)
            # pytest shows this when the test has failed.
            print(log.read_text())
