from contextlib import closing

import pytest
from memory_services import HostedMem0, MemOS, SelfHostedMem0


@pytest.fixture(params=[HostedMem0, SelfHostedMem0, MemOS])
def service(request):
    """Each of the memory services in turn, or the one that a test names with `only`."""
    with closing(request.param()) as running:
        yield running
