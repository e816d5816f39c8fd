"""Runs each fuzzer that `make fuzz` has built. It is named so that only that collects it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

HERE = Path(__file__).parent
BUILD = ROOT / "build/fuzz"
PARSERS = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.c"))


@pytest.mark.parametrize("parser", PARSERS)
def test_no_input_breaks_the_parser(parser, capsys):
    corpus = BUILD / "corpus" / parser
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = [HERE / "seeds" / parser] if parser != "target" else [ROOT / "targets"]
    limits = [f"-max_total_time={os.environ['FUZZ_SECONDS']}", "-timeout=10", "-max_len=8192"]
    argv = [BUILD / f"tests/fuzz/fuzz_{parser}", *limits, f"-artifact_prefix={BUILD}/{parser}-"]
    result = subprocess.run(
        [*argv, corpus, *seeds], capture_output=True, text=True, errors="replace"
    )
    assert result.returncode == 0, result.stderr[-6000:]
    with capsys.disabled():
        print(f"\n{parser}: {re.findall(r'Done ([0-9]+) runs', result.stderr)[0]} inputs")
