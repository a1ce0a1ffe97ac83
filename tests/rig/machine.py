"""A machine in QEMU with Debian's kernel and emulated drives, each on a file of the test's own.

It needs no KVM and no image. It sees this machine's files read-only, under a layer in its own
memory, and so runs the very programs that are installed here. It is given no real disk.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.programs import BENCHCATALOG, require, require_root, wait_for
from tests.rig.loops import checksum, run

# How the guest reaches a server that listens on this machine's 127.0.0.1.
HOST_ADDRESS = "10.0.2.2"
# Only a hung machine takes this long to answer, however busy its host is.
PATIENCE_SECONDS = 900
KERNELS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchcatalog-kernels")
BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
DRIVERS = "virtio_net nvme ahci sd_mod xhci_pci usb_storage uas sdhci_pci mmc_block"
FIRST_STAGE = """\
#!/busybox sh
set -e
for module in /modules/*; do /busybox insmod $module; done
share="/busybox mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144"
/busybox mkdir /host /memory /new
$share,ro,cache=loose host /host
/busybox mount -t tmpfs memory /memory
/busybox mkdir /memory/changes /memory/work
/busybox mount -t overlay -o lowerdir=/host,upperdir=/memory/changes,workdir=/memory/work root /new
$share exchange /new{exchange}
exec /busybox switch_root /new /bin/sh {second_stage}
"""
SECOND_STAGE = """\
export PATH={programs}:/usr/sbin:/usr/bin HOME=/run/work LANG=C.UTF-8
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir -p /dev/shm /lib/modules; mount -t tmpfs shm /dev/shm; mount -t tmpfs run /run
ln -s /proc/self/fd /dev/fd
mount --bind {modules} /lib/modules
hostname emulated
SYSTEMD_IGNORE_CHROOT=1 /lib/systemd/systemd-udevd --daemon
modprobe --all {drivers}
busybox ip link set lo up
card=$(ls /sys/class/net | grep -v lo)
busybox ip address add 10.0.2.15/24 dev $card; busybox ip link set $card up
mkdir $HOME; cd $HOME
exec {python} -I -S {agent}
"""


@dataclass(frozen=True)
class Speed:
    """Of writes. A burst lasts until it has filled a bucket that drains at the slow speed."""

    bytes_per_second: int
    burst_bytes_per_second: int = 0
    burst_seconds: int = 1

    @property
    def cache_bytes(self):
        fast, slow = self.burst_bytes_per_second, self.bytes_per_second
        return fast * self.burst_seconds * fast / (fast - slow)


@dataclass(frozen=True)
class Drive:
    """`bus` is nvme, sata, usb, uas or sd. No model or serial is a real product's."""

    name: str
    bus: str
    size_bytes: int
    serial: str
    model: str = "Emulated Plain 100"
    rpm: int = 1  # ATA's way to say that nothing spins.

    def devices(self, sata_ports):
        """As values of QEMU's -device."""
        own = f"drive={self.name},id={self.name}-device"
        serial = f"serial={self.serial}"
        match self.bus:
            case "nvme":
                slot = f"pcie-root-port,id={self.name}-slot,chassis=1"
                return [slot, f"nvme,{own},{serial},bus={self.name}-slot"]
            case "sata":
                trim = "" if self.rpm == 1 else ",discard_granularity=0"
                facts = f"model={self.model},rotation_rate={self.rpm}{trim}"
                return [f"ide-hd,{own},{serial},{facts},bus={next(sata_ports)}"]
            case "usb":
                return [f"usb-storage,{own},{serial},removable=on"]
            case "uas":
                return [
                    f"usb-uas,id={self.name}-box,{serial}",
                    f"scsi-hd,{own},bus={self.name}-box.0",
                ]
        return ["sdhci-pci", f"sd-card,{own}"]


class Channel:
    """Lines of JSON over a socket that QEMU connects to."""

    def __init__(self, path):
        self._listener = socket.create_server(str(path), family=socket.AF_UNIX)
        self._listener.settimeout(60)

    def accept(self):
        with self._listener:
            self._socket = self._listener.accept()[0]
        self._socket.settimeout(PATIENCE_SECONDS)
        self._lines = self._socket.makefile()

    def send(self, message):
        self._socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self):
        line = self._lines.readline()
        assert line, "the emulated machine has stopped"
        return json.loads(line)


class Machine:
    """`exchange` is a folder that both sides can write to, under the same path."""

    def __init__(self, folder, shell, monitor):
        self.folder, self.exchange = folder, folder / "exchange"
        self._shell, self._monitor = shell, monitor

    def attempt(self, command):
        self._shell.send(command)
        return subprocess.CompletedProcess(command, *self._shell.receive())

    def run(self, command):
        done = self.attempt(command)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def start(self, command, name):
        """Its output and, once it has ended, its exit status appear in `exchange`."""
        files = shlex.quote(str(self.exchange / name))
        job = f"{command} >{files}.out 2>{files}.err; echo $? >{files}.status"
        self.run(f"({job}) </dev/null >/dev/null 2>&1 &")

    def finish(self, name):
        status, out, err = (self.exchange / f"{name}.{end}" for end in ("status", "out", "err"))
        wait_for(lambda: status.exists() and status.read_text(), name, PATIENCE_SECONDS)
        code = int(status.read_text())
        return subprocess.CompletedProcess(name, code, out.read_text(), err.read_text())

    def node(self, drive):
        """Its kernel name, by the link that udev makes. QEMU's SD card has a fixed serial."""
        link = "mmc-*" if drive.bus == "sd" else f"*_{drive.serial}*"
        command = f"udevadm settle; readlink -e /dev/disk/by-id/{link} | sort | head -1"
        return wait_for(lambda: self.run(command).strip(), drive.name, PATIENCE_SECONDS, 1)

    def image(self, drive):
        return self.folder / f"{drive.name}.img"

    def checksum(self, drive):
        self.run("sync")
        return checksum(self.image(drive))

    def written_bytes(self, drive):
        stats = self._ask("query-blockstats")
        return next(each["stats"]["wr_bytes"] for each in stats if each["device"] == drive.name)

    def set_speed(self, drive, speed):
        """This also empties its cache."""
        limits = dict.fromkeys(("bps", "bps_rd", "iops", "iops_rd", "iops_wr"), 0)
        limits["bps_wr"] = speed.bytes_per_second
        if speed.burst_bytes_per_second:
            limits["bps_wr_max"] = speed.burst_bytes_per_second
            limits["bps_wr_max_length"] = speed.burst_seconds
        self._ask("block_set_io_throttle", device=drive.name, **limits)

    def unplug(self, drive):
        self._ask("device_del", id=f"{drive.name}-device")

    def plug_in(self, drive):
        """A USB drive whose image exists."""
        [device] = drive.devices(None)
        for line in (f"drive_add 0 {_backend(drive, self.image(drive))}", f"device_add {device}"):
            said = self._ask("human-monitor-command", **{"command-line": line})
            assert said.strip() in ("", "OK"), said

    def _ask(self, command, **arguments):
        self._monitor.send({"execute": command, "arguments": arguments})
        while "return" not in (reply := self._monitor.receive()):
            assert "error" not in reply, reply
        return reply["return"]


@contextmanager
def emulated_machine(folder, drives):
    require_root("to share this machine's programs with the emulated one")
    qemu = require("qemu-system-x86_64", "qemu-system-x86")
    require("udevadm", "udev")
    kernel = _debian_kernel()
    (folder / "exchange").mkdir()
    _compile_the_commands()
    # A socket's path may be only about 100 characters long.
    with tempfile.TemporaryDirectory(prefix="qemu-") as sockets, ExitStack() as afterwards:
        shell, monitor = (Channel(Path(sockets, name)) for name in ("shell", "monitor"))
        machine = Machine(folder, shell, monitor)
        command = [
            *(qemu, "-nodefaults", "-no-reboot", "-display", "none", "-machine", "q35"),
            *("-accel", "tcg", "-cpu", "max", "-m", "1536", "-serial", f"file:{folder}/console"),
            *("-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", _initrd(folder, kernel)),
            *("-append", "console=ttyS0 panic=-1 quiet mitigations=off net.ifnames=0"),
            *("-qmp", f"unix:{sockets}/monitor", "-nic", "user,model=virtio-net-pci"),
            *("-chardev", f"socket,id=shell,path={sockets}/shell", "-device", "virtio-serial-pci"),
            *("-device", "virtserialport,chardev=shell"),
            *_share("host", "/", ",readonly=on,multidevs=remap"),
            *_share("exchange", machine.exchange),
            *_drive_options(machine, drives),
        ]
        process = afterwards.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL))
        afterwards.callback(process.kill)
        # pytest shows this when the machine did not start.
        afterwards.callback(lambda: print((folder / "console").read_text(errors="replace")[-5000:]))
        monitor.accept()
        shell.accept()
        machine._ask("qmp_capabilities")
        assert shell.receive() == "ready"
        yield machine


def _share(tag, path, options=""):
    return "-virtfs", f"local,mount_tag={tag},path={path},security_model=none{options}"


def _backend(drive, image):
    return f"id={drive.name},file={image},if=none,format=raw,discard=unmap,cache=unsafe"


def _drive_options(machine, drives):
    sata_ports = (f"{bus}.{port}" for bus in ("ide", "second") for port in range(6))
    yield from ("-device", "qemu-xhci,p2=8,p3=8", "-device", "ahci,id=second")
    for drive in drives:
        with machine.image(drive).open("ab") as image:
            image.truncate(drive.size_bytes)
        yield from ("-drive", _backend(drive, machine.image(drive)))
        for device in drive.devices(sata_ports):
            yield from ("-device", device)


def _compile_the_commands():
    """Python takes some 30 times as long to do that in the emulator."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    project = Path(__file__).parents[2]
    packages = [project / name for name in ("benchcatalog", "drives", "runs")]
    subprocess.run([sys.executable, "-m", "compileall", "-q", *packages], check=True)
    for command in ("measure", "check", "worker"):
        subprocess.run([BENCHCATALOG, command, "--help"], env=env, check=True, capture_output=True)


def _debian_kernel():
    """Its package, unpacked and not installed. It is downloaded once."""
    depends = run("apt-cache", "depends", "linux-image-amd64", package="apt")
    package = re.search(r"Depends: (linux-image-\S+)", depends)[1]
    if not (kernel := KERNELS / package).exists():
        KERNELS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=KERNELS) as scratch:
            run("apt-get", "-qq", "-oAPT::Sandbox::User=root", "download", package, cwd=scratch)
            unpacked = Path(scratch, "unpacked")
            run("dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), unpacked, package="dpkg")
            if not (unpacked / "lib").exists():
                (unpacked / "lib").symlink_to("usr/lib")
            run("depmod", "--basedir", unpacked, _release(unpacked), package="kmod")
            unpacked.rename(kernel)
    return kernel


def _release(kernel):
    return next(kernel.glob("lib/modules/*")).name


def _initrd(folder, kernel):
    """Just enough to reach this machine's files, where the second stage is."""
    root, second_stage = folder / "initrd-files", folder / "second-stage"
    (root / "modules").mkdir(parents=True)
    shutil.copy(require("busybox", "busybox-static"), root / "busybox")
    asked = ("--dirname", kernel, "--set-version", _release(kernel), "--show-depends", "--all")
    needed = re.findall(r"insmod (\S+)", run("modprobe", *asked, *BOOT_MODULES, package="kmod"))
    for number, module in enumerate(dict.fromkeys(needed)):
        shutil.copy(module, root / "modules" / f"{number:02}-{Path(module).name}")

    def script(text, **paths):
        return text.format(drivers=DRIVERS, **{k: shlex.quote(str(v)) for k, v in paths.items()})

    init = root / "init"
    init.write_text(script(FIRST_STAGE, exchange=folder / "exchange", second_stage=second_stage))
    init.chmod(0o755)
    second_stage.write_text(
        script(
            SECOND_STAGE,
            programs=Path(BENCHCATALOG).parent,
            modules=kernel / "lib/modules",
            python=sys.executable,
            agent=Path(__file__).with_name("guest.py"),
        )
    )
    names = "\n".join(str(each.relative_to(root)) for each in sorted(root.rglob("*")))
    initrd = folder / "initrd"
    options = ("--create", "--format=newc", "--quiet", "-O", initrd)
    run("cpio", *options, package="cpio", input=names, cwd=root)
    return initrd
