"""Runs each test of each C unit-test program."""

import subprocess
from pathlib import Path

import pytest
from harness import BUILD

EXIT_SKIPPED = 77


def unit_tests():
    for source in sorted(Path(__file__).parent.glob("test_*.c")):
        program = BUILD / "tests/unit" / source.stem
        for name in subprocess.check_output([program, "--list"], text=True).split():
            yield pytest.param(program, name, id=f"{source.stem}-{name}")


@pytest.mark.parametrize(("program", "name"), list(unit_tests()))
def test_unit(program, name):
    result = subprocess.run([program, name], capture_output=True, text=True, timeout=120)
    if result.returncode == EXIT_SKIPPED:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr


@pytest.mark.guest
def test_triggers_and_pausing_on_ebpf():
    """The C test lets sysfault choose the engine, which is eBPF in the guest."""
    test_unit(BUILD / "tests/unit/test_engine", "rules_wait_for_their_trigger_and_can_be_paused")
