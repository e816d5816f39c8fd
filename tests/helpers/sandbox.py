"""Running shell scripts in the sandbox."""

import shutil

from harness import sysfault
from helpers.campaign import read_trials, write_errorload


def output_of(script, *options, directory="out", **more):
    """What a shell script prints in a trial whose fault never fires."""
    faults = write_errorload(rules=["fault=swapoff"])
    if "cwd" in more:
        shutil.copy("load.json", more["cwd"])
    argv = ["campaign", "-o", directory, *faults, *options, "--", "sh", "-ec", script]
    said = sysfault(*argv, **more).stderr
    trials = read_trials(directory, **more)
    assert trials, said
    return trials[0]["stdout"]
