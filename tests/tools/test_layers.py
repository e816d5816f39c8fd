"""tools/check_layers.py, on small source trees."""

import subprocess
import sys

import pytest
from harness import ROOT

pytestmark = pytest.mark.unsanitized


def include(*modules):
    return "".join(f'#include "{module}.h"\n' for module in modules)


HELP = "int help(void)\n{\n}\n"
ACCEPTED = {
    "a lower row": {"cli/a.c": include("base/b"), "base/b.h": ""},
    "a file and its header": {"run/a.c": include("run/a"), "run/a.h": ""},
    "two files behind one header": {
        "run/a.h": "int help(void);\n",
        "run/a.c": include("run/a"),
        "run/more.c": include("run/a") + HELP,
    },
    "the file that opens engines": {"session/select.c": include("ebpf/engine")},
    "an engine's own members": {"ptrace/a.c": "engine->program = 0;"},
    "another table of operations": {"run/a.c": "source->ops->plan(); /* engine->ops */"},
}
REJECTED = {
    "base/ may not include cli/": {"base/a.c": include("cli/b")},
    "run/ may not include judge/": {"run/a.c": include("judge/b")},
    "new/ has no row": {"new/a.c": ""},
    "cycle: run/a -> run/b -> run/c -> run/a": {
        "run/a.c": include("run/b"),
        "run/b.h": include("run/c"),
        "run/c.c": include("run/a"),
    },
    "cycle: run/a -> run/b -> run/a": {
        "run/a.h": "int help(void);\n",
        "run/b.h": include("run/a"),
        "run/no_header.c": include("run/b") + HELP,
    },
    "cycle: run/a -> run/parts -> run/a": {
        "run/a.h": "",
        "run/a.c": include("run/parts") + HELP,
        "run/parts.h": "int help(void);\n",
    },
    "cycle: run/a -> run/table -> run/a": {
        "run/a.h": include("run/table"),
        "run/table.h": "extern const struct ops one, two;\n",
        "run/two.c": include("run/a") + "const struct ops two = {\n};\n",
    },
    "engine->program bypasses": {"run/a.c": "run->engine->program->rules"},
    "engines[i]->ops bypasses": {"session/select.c": "engines[i]->ops->poll()"},
    "ptrace/engine.h bypasses": {"session/a.c": include("ptrace/engine")},
}


def check(root, files):
    for name, text in files.items():
        path = root / "user" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    command = [sys.executable, ROOT / "tools/check_layers.py", root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("case", ACCEPTED)
def test_a_layered_tree_is_accepted(tmp_path, case):
    done = check(tmp_path, ACCEPTED[case])
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("message", REJECTED)
def test_a_violation_is_reported_once(tmp_path, message):
    done = check(tmp_path, REJECTED[message])
    [line] = done.stdout.splitlines()
    assert done.returncode == 1
    assert message in line
