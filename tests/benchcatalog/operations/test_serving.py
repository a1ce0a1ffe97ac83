"""Where `serve` listens, and the config that it gives its local worker."""

import pytest
from django.core.management import CommandError

from benchcatalog.operations.local_worker import write_config
from benchcatalog.operations.web_server import free_address
from runs.models.hosts import Host, token_digest
from runs.worker.config import load_config
from tests.programs import free_port


@pytest.mark.parametrize(
    ("host", "ip"),
    [
        *((host, "127.0.0.1") for host in ("", ":", "[]:", "localhost:", "127.0.0.1:")),
        *((host, "0.0.0.0") for host in ("0.0.0.0:", "0:", "0.0:")),
    ],
)
def test_only_a_host_that_says_so_opens_every_interface(host, ip):
    port = free_port()
    address = free_address(f"{host}{port}")
    assert (address.bind, address.is_every_interface) == (f"{ip}:{port}", ip == "0.0.0.0")


@pytest.fixture
def own(db, settings):
    settings.BROKER_URL = "redis://127.0.0.1:1"
    write_config("http://127.0.0.1:8000")
    return settings.DATA_DIR / "local-worker/worker.toml"


def test_an_edited_config_is_kept_and_used(own):
    edited = f"heartbeat_seconds = 0.5 # mine\n{own.read_text()}"
    edited += '[[devices]]\nname = "bay1"\npath = "/dev/é"\nidentity = "S1"\nerase = true\n'
    own.write_text(edited)
    config = load_config(write_config("http://127.0.0.1:9000"))
    assert own.read_text() == edited
    assert (config.server, config.heartbeat_seconds) == ("http://127.0.0.1:9000", 0.5)
    assert (list(config.devices), config.devices["bay1"].erase) == (["scratch", "bay1"], True)
    assert Host.objects.get().token_digest == token_digest(config.token)


@pytest.mark.parametrize("mistake", ["size = ", "colour = 1"])
def test_a_mistake_in_it_is_named_and_not_overwritten(own, mistake):
    own.write_text(mistake)
    with pytest.raises(CommandError, match=r"worker\.toml: "):
        write_config("http://127.0.0.1:8000")
    assert own.read_text() == mistake


def test_a_config_of_an_earlier_release_follows_its_data_folder(own):
    own.write_text(
        'server = "http://127.0.0.1:1"\ntoken = "old"\nbroker = "sqla+sqlite:////old/broker"\n'
        'state_dir = "/old/local-worker/state"\n[[devices]]\nname = "scratch"\n'
        'directory = "/old/local-worker/scratch"\nsize = "3 GB"\n'
    )
    config = load_config(write_config("http://127.0.0.1:8000"))
    assert config.state_dir == own.parent / "state"
    assert config.devices["scratch"].directory == own.parent / "scratch"
    assert (config.server, config.broker) == ("http://127.0.0.1:8000", "redis://127.0.0.1:1")
