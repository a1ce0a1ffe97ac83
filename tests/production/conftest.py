import pytest

from tests.production.disks import small_disk
from tests.production.stack import Stack

HOST_PASSWORD = "bench0secret"
REQUESTS_PER_MINUTE = 20


@pytest.fixture(scope="package")
def _shared_stack(tmp_path_factory):
    values = {
        "REDIS_TEST_HOSTS": f"bench1:{HOST_PASSWORD} bench2:another0secret",
        "BENCHCATALOG_API_REQUESTS_PER_MINUTE": REQUESTS_PER_MINUTE,
    }
    folder = tmp_path_factory.mktemp("stack")
    with small_disk(400) as disk, Stack(folder, disk, **values) as stack:
        yield stack, stack.api()


@pytest.fixture
def stack(_shared_stack):
    """One for all tests, as a start takes a while. So it also has to survive all their faults."""
    stack = _shared_stack[0]
    stack.restart_what_ended()
    earlier = {service: len(service.log) for service in stack.services}
    yield stack
    # pytest shows this when the test has failed.
    for service, length in earlier.items():
        print(f"--- {service.folder.name}\n{service.log[length:]}")


@pytest.fixture
def stack_api(stack, _shared_stack):
    return _shared_stack[1]
