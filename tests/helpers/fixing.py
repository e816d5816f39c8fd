"""Building tests/programs/fixable.c with some of its defects cured, and rechecking a campaign."""

import json
import subprocess
from pathlib import Path

from harness import ROOT, sysfault, validate


def compile_c(source, *flags, output="program"):
    subprocess.run(["cc", "-g", "-pthread", *flags, "-o", output, source], check=True)


def build_fixable(*flags, **macros):
    Path("count").write_text("4100\n")
    definitions = [f"-D{name}={value}" for name, value in macros.items()]
    compile_c(ROOT / "tests/programs/fixable.c", *flags, *definitions)


def recheck(*names, directory="out"):
    """The entry of each finding."""
    result = sysfault("recheck", "--json", directory, *names)
    assert result.returncode in (0, 1), result.stderr
    document = json.loads(result.stdout)
    validate(document, "recheck")
    all_fixed = all(entry["status"] == "fixed" for entry in document["findings"])
    assert document["all_fixed"] == all_fixed == (result.returncode == 0)
    return document["findings"]


def statuses(*names, **options):
    return [entry["status"] for entry in recheck(*names, **options)]
