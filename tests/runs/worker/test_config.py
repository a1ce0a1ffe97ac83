from pathlib import Path

import pytest

from runs.worker.command import main
from runs.worker.config import ConfigError, DirectoryConfig, DiskConfig, load_config

TOP = 'server = "https://catalog.example/"\ntoken = "abc"\nbroker = "redis://broker"\n'
DISK = '[[devices]]\nname = "bay1"\npath = "/dev/disk/by-id/ata-X"\n'
DIRECTORY = '[[devices]]\nname = "scratch"\ndirectory = "scratch"\n'


def load(tmp_path, text):
    (tmp_path / "worker.toml").write_text(text)
    return load_config(tmp_path / "worker.toml")


def test_defaults_allow_no_erase(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/state")
    config = load(tmp_path, f'{TOP}{DISK}{DIRECTORY}size = "8 GB"')
    assert (config.server, config.heartbeat_seconds) == ("https://catalog.example", 5)
    assert config.state_dir == Path("/state/benchcatalog-worker")
    assert config.devices == {
        "bay1": DiskConfig("bay1", Path("/dev/disk/by-id/ata-X"), identity="", erase=False),
        "scratch": DirectoryConfig("scratch", tmp_path / "scratch", 8 * 10**9),
    }


def test_the_example_loads_and_allows_no_erase():
    config = load_config(Path(__file__).parents[3] / "examples/worker.toml")
    assert config.devices["bay1"].erase is False


@pytest.mark.parametrize(
    "text, message",
    [
        ("server = ", "worker.toml: Invalid value"),
        ("", "server is missing"),
        (TOP + "erase = true", "unknown key 'erase'"),
        (TOP + "heartbeat_seconds = true", "heartbeat_seconds must be a number"),
        (TOP + "heartbeat_seconds = nan", "heartbeat_seconds must be from"),
        (TOP.replace("https://", ""), "server must be an http"),
        (TOP.replace("abc", "…"), "token must be"),
        (TOP.replace("redis", "amqp"), "broker must start with"),
        (TOP + "devices = [1]", "device 1: needs either"),
        (TOP + DISK + 'directory = "/mnt"', "device 1: needs either"),
        (TOP + DISK + 'erase = "false"', "device 1: erase must be true or false"),
        (TOP + DISK + 'erase = true\nidentity = " "', "erase = true needs an identity"),
        (TOP + DISK + DISK, "device 2: the name 'bay1' is used twice"),
        (
            TOP + DISK + 'identity = "A"\n' + DISK.replace("bay1", "bay2") + 'identity = "A"',
            "device 2: the identity 'A' is used twice",
        ),
        (TOP + DISK.replace("bay1", "bay 1"), "name must be"),
        (TOP + DISK.replace("/dev/", ""), "path must be absolute"),
        (TOP + DIRECTORY, "size is missing"),
        (TOP + DIRECTORY + 'size = "8"', "size: '8' is not a size with a unit"),
        (TOP + DIRECTORY + 'size = "8 kB"', "at least 1 MiB"),
        (TOP + DIRECTORY + 'size = "8 GB"\nerase = true', "unknown key 'erase'"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        load(tmp_path, text)


def test_the_command_names_a_missing_file(tmp_path, capsys):
    assert main(["--config", str(tmp_path / "none.toml")]) == 1
    assert "none.toml: No such file" in capsys.readouterr().err
