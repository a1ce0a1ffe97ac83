"""Runs inside the emulated machine: takes shell commands from the tests, and answers each."""

import json
import subprocess
from glob import glob


def serve(port):
    def send(reply):
        rest = memoryview(json.dumps(reply).encode() + b"\n")
        while rest:
            rest = rest[port.write(rest) :]

    send("ready")
    for line in port:
        done = subprocess.run(
            ["bash", "-c", json.loads(line)], capture_output=True, text=True, errors="replace"
        )
        send([done.returncode, done.stdout, done.stderr])


if __name__ == "__main__":
    with open(glob("/dev/vport*")[0], "r+b", buffering=0) as port:  # noqa: PTH123, PTH207
        serve(port)
