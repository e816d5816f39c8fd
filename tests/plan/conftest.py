"""Writing the inputs of `sysfault plan`, and running it."""

import json
from pathlib import Path

import pytest
from harness import sysfault


class Planner:
    inputs = ("plan", "--faults", "tree", "--profile", "profile")

    @staticmethod
    def put(name, content):
        path = Path("tree", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    @staticmethod
    def profile(**calls):
        document = {"format": "sysfault-profile", "version": 1, "calls": calls}
        Path("profile").write_text(json.dumps(document))

    def run(self, *args):
        result = sysfault(*self.inputs, *args)
        assert result.returncode == 0, result.stderr
        self.said = result.stderr
        return result.stdout

    def lines(self, *args):
        return self.run("-o", "-", "--format", "strace", *args).splitlines()

    def entries(self, *args):
        return json.loads(self.run("-o", "-", *args))["rules"]


@pytest.fixture
def plan():
    return Planner()
