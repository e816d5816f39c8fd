import pytest
from harness import PROGRAMS


@pytest.fixture(
    params=["probe", pytest.param("i386/probe", marks=[pytest.mark.x86, pytest.mark.full])]
)
def each_build_of_probe(request, monkeypatch):
    monkeypatch.setattr("helpers.conditions.PROBE", PROGRAMS / request.param)
