"""Checks the layering of the C sources; see docs/architecture.md.

A directory includes only from lower rows, no files include each other in a cycle, and nothing
bypasses the engine interface. The optional argument is the root of the tree to check.
"""

import re
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

ROWS = [
    {"base"},
    {"syscall"},
    {"model", "image", "cgroup"},
    {"errorload", "profile", "target", "sandbox", "stack", "store"},
    {"engine", "observe", "disk", "language", "gen", "probe"},
    {"ebpf", "packets", "ptrace", "throttle"},
    {"session"},
    {"run", "judge"},
    {"trial"},
    {"faults", "crash", "misconf"},
    {"alloc"},
    {"ceit", "syscallm", "sources"},
    {"campaign", "report", "live", "strace"},
    {"experiment"},
    {"cli"},
]
LEVEL = {directory: level for level, row in enumerate(ROWS) for directory in row}
ENGINES = {"ebpf", "packets", "ptrace", "throttle"}
OPENS_ENGINES = "session/select.c"

INCLUDE = re.compile(r'^#include "(\w+/\w+\.h)"', re.MULTILINE)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
# A function or a table that is defined at the left margin, and is not static.
EXPORT = re.compile(
    r"^(?!static\b|DEFINE_AUTO)(?:\w[\w *]*[ *])?(\w+)(?:\([^;{]*\)\n\{|(?:\[\w*\])? =)", re.M
)
ENGINE_INTERNALS = re.compile(
    r"\w*(?:engine|recorder|ebpf)\w*(?:\[\w+\])?(?:->|\.)(?:ops|program)\b"
)

Sources = dict[str, str]  # the text of each file, by the name that an #include would give it
Graph = dict[str, set[str]]


def read_sources(root: Path) -> Sources:
    paths = sorted(
        path for where in ("user/*", "gen", "probe") for path in root.glob(f"{where}/*.[ch]")
    )
    return {f"{path.parent.name}/{path.name}": COMMENT.sub("", path.read_text()) for path in paths}


def directory_of(name: str) -> str:
    return name.partition("/")[0]


def check_rows(sources: Sources) -> Iterator[str]:
    for name, text in sources.items():
        own = directory_of(name)
        if own not in LEVEL:
            yield f"{name}: {own}/ has no row in tools/check_layers.py"
            continue
        for other in map(directory_of, INCLUDE.findall(text)):
            if other != own and LEVEL.get(other, -1) >= LEVEL[own]:
                yield f"{name}: {own}/ may not include {other}/"


def check_engine_interface(sources: Sources) -> Iterator[str]:
    """A file cannot call an engine's own functions without including one of its headers."""
    for name, text in sources.items():
        if directory_of(name) in {"engine", *ENGINES}:
            continue
        uses = ENGINE_INTERNALS.findall(text)
        if name != OPENS_ENGINES:
            uses += [header for header in INCLUDE.findall(text) if directory_of(header) in ENGINES]
        for use in uses:
            yield f"{name}: {use} bypasses the functions of engine/engine.h"


def declaring_headers(name: str, sources: Sources) -> list[str]:
    """The headers of the same directory that declare something that this .c file defines."""
    exports = "|".join(EXPORT.findall(sources[name]))
    declaration = re.compile(
        rf"^(?:extern [^;]*\b(?:{exports})[\[,;]|(?:\w[\w *]*[ *])?(?:{exports})\()", re.MULTILINE
    )
    return [
        header
        for header, text in sources.items()
        if exports
        and header.endswith(".h")
        and directory_of(header) == directory_of(name)
        and declaration.search(text)
    ]


def module_graph(sources: Sources) -> Graph:
    """X.c and X.h are one module. A .c file with no header joins the header that declares it.

    Any other header that declares what a file defines depends on that file's module.
    """
    graph: Graph = {}
    for name, text in sources.items():
        declarers = [h[:-2] for h in declaring_headers(name, sources)] if name[-1] == "c" else []
        module = name[:-2]
        if declarers and f"{module}.h" not in sources:
            module = declarers[0]
        graph.setdefault(module, set()).update(header[:-2] for header in INCLUDE.findall(text))
        for declarer in declarers:
            graph.setdefault(declarer, set()).add(module)
    return {module: uses - {module} for module, uses in graph.items()}


def shortest_cycle(graph: Graph, start: str) -> list[str]:
    paths = deque([[start]])
    seen = set()
    while paths:
        path = paths.popleft()
        for module in sorted(graph.get(path[-1], ())):
            if module == start:
                return path
            if module not in seen:
                seen.add(module)
                paths.append([*path, module])
    return []


def check_cycles(sources: Sources) -> Iterator[str]:
    graph = module_graph(sources)
    reported: set[str] = set()
    for module in sorted(graph):
        if module not in reported and (cycle := shortest_cycle(graph, module)):
            reported.update(cycle)
            yield "cycle: " + " -> ".join([*cycle, module])


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    sources = read_sources(root)
    errors = [*check_rows(sources), *check_engine_interface(sources), *check_cycles(sources)]
    for error in errors:
        print(error)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
