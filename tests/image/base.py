"""The Dockerfile's base image, or a stand-in for it where no registry can be reached.

The stand-in is the same Debian release with Debian's own Python. It trusts the certificates that
this machine trusts. DEBIAN_MIRROR and PIP_INDEX_URL, if set, say where its packages come from.
"""

import os
import re
import shutil
import ssl

from tests.image.buildah import run
from tests.production.stack import REPOSITORY
from tests.programs import require

SYSTEM_PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


def provide_base(buildah):
    """Returns a sentence that says which of the two the images will be built on."""
    name = re.search(r"^FROM (\S+)", (REPOSITORY / "Dockerfile").read_text(), re.M)[1]
    full_name = f"docker.io/library/{name}"
    if not (failure := buildah.why_pull_fails(full_name)):
        return f"The base image is the real {name}."
    release = name.rpartition("-")[2]
    python = _commit_stand_in(buildah, full_name, release)
    return (
        f"The base image is a STAND-IN: Debian {release} from debootstrap, with Debian's {python}."
        f"\nThe real {name} was not tried, as it could not be pulled:\n    {failure}"
    )


def _commit_stand_in(buildah, name, release):
    with buildah.container("scratch") as container:
        _install_debian(container.root, release)
        settings = [f"--env=PATH={SYSTEM_PATH}", "--env=LANG=C.UTF-8"]
        if index := os.environ.get("PIP_INDEX_URL"):
            settings.append(f"--env=PIP_INDEX_URL={index}")
        buildah("config", *settings, container.name)
        # As in the real image, `python` and `pip` are in /usr/local, and pip may install there.
        container.run("python3", "-m", "venv", "/usr/local")
        buildah("commit", container.name, name)
        return container.run("python", "--version").strip()


def _install_debian(root, release):
    # It mounts /proc and /sys in `root`. Those must not outlive it, even after Ctrl-C.
    command = ["unshare", "--mount", require("debootstrap", "debootstrap"), "--variant=minbase"]
    command += ["--include=python3,python3-venv,ca-certificates", release, root]
    run(*command, *filter(None, [os.environ.get("DEBIAN_MIRROR")]))
    for package in root.glob("var/cache/apt/archives/*.deb"):
        package.unlink()
    # The real image has no package lists, so the Dockerfile must fetch its own.
    shutil.rmtree(root / "var/lib/apt/lists")
    if trusted := ssl.get_default_verify_paths().cafile:
        shutil.copy(trusted, root / "etc/ssl/certs/ca-certificates.crt")
