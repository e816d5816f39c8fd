"""Adds an entry to a ledger and writes a report, with three defects unless it is "careful"."""

import os
import sys


def read_entries():
    try:
        with open("entries") as file:  # swallowed
            return file.read().splitlines()
    except OSError:
        return []


def write_entries(entries):
    with open("entries", "w") as file:  # truncates
        file.write("\n".join(entries) + "\n")


def write_report(entries):
    file = open("report", "w")  # unchecked  # noqa: SIM115
    file.write(f"{len(entries)} entries\n")


def replace(name, text):
    with open(name + ".new", "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.replace(name + ".new", name)


if sys.argv[1] == "careful":
    with open("entries") as old:
        entries = [*old.read().splitlines(), "new"]
    replace("entries", "\n".join(entries) + "\n")
    replace("report", f"{len(entries)} entries\n")
    print("added", flush=True)
else:
    entries = [*read_entries(), "new"]
    write_entries(entries)
    write_report(entries)
