"""On seeded random rules and calls, each eBPF hook gives the results that ptrace gives."""

import os
import random
from pathlib import Path

import pytest
from harness import AT_FDCWD, Runner, call
from helpers.attach import HOOKS

NAMES = ["faccessat", "write", "pread64", "chdir"]
FILES = ["a/one", "a/two", "b/one", "a/../b/one", "missing"]

pytestmark = pytest.mark.guest


def random_rule(dice):
    first = dice.randint(1, 6)
    options = [
        f"when={first}{dice.choice(['', '+', '+3', f'..{first + 4}', f'..{first + 9}+2'])}",
        f"scope={dice.choice(['thread', 'process', 'all'])}",
        f"prob={dice.choice([0.2, 0.5, 0.9])}",
        f"count={dice.randint(1, 8)}",
        dice.choice(["comm=other", "arg3=2/2", "arg3=1", "fd=file"]),
    ]
    chosen = [option for option in options if dice.random() < 0.4]
    names = dice.sample(NAMES[:3] if "fd=file" in chosen else NAMES, dice.randint(1, 2))
    return ":".join([f"inject={','.join(names)}", f"error={dice.randint(60, 130)}", *chosen])


def random_steps(dice, depth=0):
    steps = []
    for _ in range(40 if depth == 0 else 8):
        descriptor, length = dice.randint(3, 5), dice.randint(1, 3)
        steps += dice.choice(
            [
                [call("faccessat", AT_FDCWD, f"s={dice.choice(FILES)}", dice.choice([0, 2, 4]))],
                [call("write", descriptor, "buffer", length)],
                [call("pread64", descriptor, "buffer", length, 0)],
                [call("chdir", "s=.")],
            ]
        )
        if depth < 2 and dice.random() < 0.1:
            renaming = [call("prctl", 15, "s=other")] * dice.randint(0, 1)
            inner = [*renaming, *random_steps(dice, depth + 1)]
            steps += [dice.choice(["thread", "fork"]), *inner, "end", "join"]
    return steps


@pytest.mark.parametrize(
    "seed", [0, *[pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 12)]]
)
def test_the_engines_agree(seed):
    dice = random.Random(seed)
    for name in FILES[:3]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("content")
    rules = [random_rule(dice) for _ in range(12)]
    steps = [call("openat", AT_FDCWD, f"s={name}", os.O_RDWR) for name in ("a/one", "b/one")]
    steps += [call("openat", AT_FDCWD, "s=/dev/zero", os.O_RDWR), *random_steps(dice)]
    options = ["--seed", seed, *dice.choice([[], ["-P", "a"], ["--except", "a/one"]])]

    def outcome(engine):
        done = Runner(engine, Path("events")).steps(rules, *steps, options=options)
        return done.results, [(rule["matched"], rule["fired"]) for rule in done.summary["rules"]]

    results, counts = outcome("ptrace")
    assert any(fired for _, fired in counts)
    assert outcome(HOOKS[-1 - seed % len(HOOKS)]) == (results, counts)
