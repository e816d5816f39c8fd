"""Fails if a folder includes from its own row of docs/architecture.md, or from one above."""

import re
import sys
from pathlib import Path

ROWS = [
    {"base"},
    {"syscall"},
    {"model", "cgroup"},
    {"errorload", "profile", "target", "sandbox", "stack", "store"},
    {"engine", "observe", "gen"},
    {"ebpf", "ptrace"},
    {"session"},
    {"run", "judge"},
    {"faults", "misconf"},
    {"ceit", "syscallm"},
    {"campaign", "report", "live"},
    {"cli"},
]
LEVEL = {folder: level for level, row in enumerate(ROWS) for folder in row}


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    faults = 0
    for source in sorted([*root.glob("user/*/*.[ch]"), *root.glob("gen/*.[ch]")]):
        own = source.parent.name
        for folder in re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE):
            if folder != own and LEVEL[folder] >= LEVEL[own]:
                print(f"{source.relative_to(root)}: {own}/ may not include {folder}/")
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
