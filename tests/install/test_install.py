"""What `make install` and `make deb` give."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, SYSFAULT, sysfault

pytestmark = pytest.mark.unsanitized
COMMANDS = sorted(path.stem.removeprefix("cmd_") for path in ROOT.glob("user/cli/cmd_*.c"))


def shell(*argv, **options):
    result = subprocess.run(argv, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def make(*args):
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    return shell("make", *args, cwd=ROOT, env=environment).stdout


def files_under(directory):
    return {
        str(path.relative_to(directory)) for path in Path(directory).rglob("*") if path.is_file()
    }


def assert_it_works_without_the_checkout(prefix):
    """In a mount namespace where an empty directory covers the checkout."""
    Path("in").write_text("b a\nc b\n")
    script = 'mount -t tmpfs none "$0" && "$1" gen --offline --syscalls read -o values && '
    script += '{ "$1" campaign -o out -- sh -c "cat in || true"; test $? = 1; }'
    rootless = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    program = Path(prefix, "bin/sysfault").resolve()
    result = shell("unshare", "--mount", *rootless, "sh", "-c", script, ROOT, program)
    assert "silent_corruption" in result.stdout


def test_install_puts_everything_under_the_prefix_and_uninstall_takes_it_away(tmp_path):
    where = [f"DESTDIR={tmp_path}/sta ge", "PREFIX=/opt/sf"]
    make("install", *where)
    assert files_under("sta ge/opt/sf") >= {
        "share/bash-completion/completions/sysfault",
        "share/zsh/site-functions/_sysfault",
        "share/sysfault/schemas/target.schema.json",
        "share/sysfault/targets/redis.json",
        *(f"share/man/man1/sysfault-{name}.1" for name in COMMANDS),
    }
    assert_it_works_without_the_checkout("sta ge/opt/sf")
    make("uninstall", *where)
    assert not files_under("sta ge")


def test_the_package_names_its_libraries_and_works():
    package = make("deb").splitlines()[-1]
    assert "libbpf" in shell("dpkg-deb", "--field", package, "Depends").stdout
    shell("dpkg-deb", "--extract", package, "root")
    assert "usr/share/man/man1/sysfault.1.gz" in files_under("root")
    assert_it_works_without_the_checkout("root/usr")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_manual_page_says_what_help_says(command):
    source = sysfault("help", "--man", command).stdout
    environment = os.environ | {"MANWIDTH": "200", "LC_ALL": "C"}
    page = shell("man", "--warnings", "--local-file", "-", input=source, env=environment)
    assert page.stderr == ""
    said = sysfault(command, "--help").stdout.partition("SYNOPSIS")[2]
    assert set(said.split()) <= set(page.stdout.split())


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("sysfault camp", ["campaign"]),
        ("sysfault campaign --sha", ["--shard"]),
        ("sysfault campaign --target redi", ["redis"]),
        ("sysfault run --engine e", ["ebpf"]),
        ("sysfault attach --condition peer-s", ["peer-silent", "peer-slow"]),
        ("sysfault campaign --plan ", ["sites", "calls"]),
        ("sysfault report ou", []),  # left to the shell, which offers files
    ],
)
def test_bash_completes(line, offers):
    script = 'source <("$0" help --completion bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
    script += '_sysfault "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    assert shell("bash", "-c", script, SYSFAULT, *line.split(" ")).stdout.split() == offers


def test_zsh_completes():
    Path("_sysfault").write_text(sysfault("help", "--completion", "zsh").stdout)
    script = r"""
        zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -uD'
        zpty -w shell 'sysfault() { echo "<$*>" }'
        zpty -w shell $'sysfault camp\t--sha\t1/2 --plan ca\t--target redi\t'
        zpty -r shell line '*<campaign*>*'; print -r -- $line; zpty -d shell
    """
    typed = shell("zsh", "-fc", script, timeout=60).stdout
    assert "<campaign --shard=1/2 --plan calls --target redis>" in typed
