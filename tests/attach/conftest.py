import os

import pytest
from helpers.attach import own_cgroup


@pytest.fixture
def cgroup():
    if os.geteuid() != 0:
        pytest.skip("making cgroups needs root")
    with own_cgroup() as path:
        yield path
