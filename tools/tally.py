"""Adds up a directory of JUnit files, and prints the line that ends `make test`.

Usage: tally.py DIRECTORY [FAILED_SUITE...]

A suite's files are SUITE.xml or SUITE-PART.xml. One that failed with no failed test in them, as
when its guest died, counts as one failure.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    marks = {child.tag for child in case}
    if marks & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in marks else "passed"


def outcomes(directory: Path, *patterns: str) -> Counter[str]:
    return Counter(
        outcome(case)
        for pattern in patterns
        for report in directory.glob(pattern)
        for case in ElementTree.parse(report).iter("testcase")
    )


def main() -> int:
    directory = Path(sys.argv[1])
    total = outcomes(directory, "*.xml")
    for suite in sys.argv[2:]:
        print(f"{suite} failed")
        if not outcomes(directory, f"{suite}.xml", f"{suite}-*.xml")["failed"]:
            total["failed"] += 1
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
