"""Appends to a file again and again, from two functions that have the same bytecode."""

import contextlib
import sys
import time


def save(file):
    file.write(b"entry\n")  # SAVES


def note(file):
    file.write(b"entry\n")  # NOTES


with open(sys.argv[1], "ab", buffering=0) as file:
    print("ready", flush=True)
    while True:
        for step in (save, note):
            with contextlib.suppress(OSError):
                step(file)
        time.sleep(0.05)
