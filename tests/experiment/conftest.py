import pytest
from helpers.experiment import server


@pytest.fixture
def app():
    with server() as running:
        yield running
