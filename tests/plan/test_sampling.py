"""Samples and random baselines."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import refused


def results(lines):
    return [int(re.search(r"(?:error|retval)=(\d+)", line)[1]) for line in lines]


@pytest.mark.parametrize("wanted", [1, 500, 9000, 20000, 30000])
def test_a_sample_is_a_repeatable_even_subset(plan, wanted):
    plan.put("read.json", {"test_values": [0, 1, 2, 3]})
    plan.profile(read=5000)
    sample = plan.lines("--sample", wanted, "--seed", 5)
    assert len(sample) == len(set(sample)) == min(wanted, 20000)
    assert set(sample) <= set(plan.lines())
    assert sample == plan.lines("--sample", wanted, "--seed", 5)
    assert (sample == plan.lines("--sample", wanted, "--seed", 6)) == (wanted >= 20000)
    shares = Counter(results(sample))
    assert all(abs(shares[value] - len(sample) / 4) < 2 * len(sample) ** 0.5 for value in range(4))


def test_a_sample_of_more_than_could_be_listed(plan):
    plan.put("read.json", {"test_values": list(range(1000))})
    plan.profile(read=10**12)
    assert len({entry["id"] for entry in plan.entries("--sample", 50)}) == 50


@pytest.mark.parametrize(
    ("possible", "options", "size"),
    [
        (100, ["--margin", "3"], 92),
        (1000, ["--confidence", "0.95"], 517),
        (20000, ["--confidence", "95%", "--margin", "0.03"], 1014),
        (100000, ["--confidence", "99", "--margin", "5%"], 660),
    ],
)
def test_sample_size_from_confidence_and_margin(plan, possible, options, size):
    plan.put("read.json", {"test_values": [1]})
    plan.profile(read=possible)
    assert len(plan.entries(*options)) == size


def test_runs_get_samples_of_one_size(plan):
    plan.put("success/m/run1/read.json", {"test_values": [1, 2, 3]})
    plan.put("success/m/run2/read.json", {"test_values": [1]})
    plan.profile(read=100)
    plan.run("-o", "out", "--format", "syscallm", "--margin", 3, "--per-run")
    assert Path("out/success/m/sample_size.txt").read_text() == "92\n"
    assert [len(list(Path(f"out/success/m/run{run}").iterdir())) for run in (1, 2)] == [92, 92]


@pytest.mark.parametrize(
    ("values", "scale", "least", "most", "middle"),
    [
        ({"error_codes": ["EIO", "EPERM"]}, "uniform", 1, 4095, 2048),
        ({"error_codes": ["EIO", "EPERM"]}, "log", 1, 4094, 64),
        ({"test_values": [1, 2]}, "uniform", 0, 2**64 - 1, 2**63),
        ({"test_values": [1, 2]}, "log", 0, 2**64 - 1, 2**32),
    ],
)
def test_baselines_are_drawn_for_each_trial(plan, values, scale, least, most, middle):
    plan.put("read.json", values)
    plan.profile(read=5000)
    drawn = results(plan.lines("--random", scale))
    assert least <= min(drawn) and max(drawn) <= most
    assert 4700 < sum(value < middle for value in drawn) < 5300
    assert sum(a == b for a, b in zip(drawn[:5000], drawn[5000:], strict=True)) < 200


def test_a_baseline_has_the_same_trials(plan):
    plan.put("read.json", {"test_values": [1, 2]})
    plan.profile(read=500)
    baseline = plan.entries("--sample", 40, "--random", "log")
    assert [e["id"] for e in baseline] == [e["id"] for e in plan.entries("--sample", 40)]
    everything = plan.entries("--random", "log")
    assert all(entry in everything for entry in baseline)


@pytest.mark.parametrize(
    "options",
    [["--sample", "0"], ["--margin", "0"], ["--random", "x"], ["--sample", "1", "--margin", "3"]],
)
def test_bad_options(plan, options):
    assert options[0] in refused(*plan.inputs, "-o", "out", *options)
