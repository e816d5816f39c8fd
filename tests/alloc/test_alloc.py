"""Campaigns that fail allocations: which get trials, and what the verdicts are."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, refused, sysfault, validate
from helpers.campaign import campaign, functions, toy

ALLOCATING = PROGRAMS / "allocating"
SOURCE = ROOT / "tests/programs/allocating.c"
ALL_FUNCTIONS = {
    "malloc",
    "calloc",
    "realloc",
    "posix_memalign",
    "aligned_alloc",
    "memalign",
    "valloc",
    "pvalloc",
}


def alloc_campaign(*args, **options):
    return campaign("--kinds=alloc", *args, **options)


def case(name, *args, program=ALLOCATING, **options):
    return alloc_campaign(*args, "--", program, name, **options)


def build(name, text, *flags):
    Path(f"{name}.c").write_text(text)
    subprocess.run(["cc", "-g", "-O0", f"{name}.c", "-o", name, *flags], check=True)
    return f"./{name}"


def assert_finds_the_careless_caller(result):
    (finding,) = result.findings
    assert (finding["verdict"], finding["syscall"]) == ("crash", "malloc")
    assert functions(finding["stack"])[:2] == ["wrapper", "careless_caller"]
    assert functions(finding["crash_stack"])[:2] == ["touch", "careless_caller"]
    return finding


def test_one_caller_of_a_wrapper_is_told_from_another(engine):
    result = case("unchecked", "--engine", engine)
    finding = assert_finds_the_careless_caller(result)
    assert result.report["verdicts"] == {"crash": 1, "error_exit": 1}
    assert (
        "return used(malloc(size));"
        in SOURCE.read_text().split("\n")[finding["stack"][0]["line"] - 1]
    )
    assert "crashes with SIGSEGV when malloc fails once" in result.stdout
    for trial in result.trials:
        validate(trial, "trial")
        assert (trial["fault_kind"], trial["fired"]) == ("alloc", 1)
        assert re.fullmatch(r"alloc=malloc:when=1:site=[0-9a-f]{12}", *trial["faults"])
    (crashed,) = (trial for trial in result.trials if trial["verdict"] == "crash")
    assert sysfault("replay", "out", crashed["id"]).stdout.startswith("crash: ")


def test_lasting_lacks_of_memory_that_spoil_one_output_are_one_finding():
    done = campaign("--kinds=alloc,condition", "--", ALLOCATING, "error-as-result")
    (finding,) = done.findings
    joined = [trial for trial in done.trials if trial.get("finding") == finding["id"]]
    assert {trial["fault_kind"] for trial in joined} == {"alloc", "condition"}
    assert len({trial["evidence"] for trial in joined}) == 2


def test_the_default_plan_has_allocations_and_only_that():
    default = campaign("--", ALLOCATING, "unchecked")
    assert ("crash", "malloc") in default.kinds
    calls = campaign("--plan=calls", "--", ALLOCATING, "unchecked", directory="calls")
    assert "alloc" not in {trial["fault_kind"] for trial in calls.trials}


def test_every_function_fails_as_the_real_one_does():
    """The program crashes on a wrong errno, a lost block, or a realloc that fails to shrink."""
    result = case("careful")
    assert sorted(trial["syscall"] for trial in result.trials) == sorted(ALL_FUNCTIONS)
    assert result.verdicts == {"error_exit"}


def test_threads_and_child_processes_get_faults():
    result = alloc_campaign("--", "timeout", "60", ALLOCATING, "thread")
    assert assert_finds_the_careless_caller(result)["process"] == "allocating"


def test_a_lasting_fault_follows_one_that_was_survived():
    result = case("retries")
    once, lasting = result.trials
    assert (once["verdict"], once["fired"]) == ("no_change", 1)
    assert (lasting["verdict"], lasting["fired"], lasting["parent"]) == ("crash", 2, once["id"])
    assert "when malloc and every later allocation fail" in result.stdout


def test_a_later_call_is_tried():
    first, later = case("later").trials
    assert (first["verdict"], later["verdict"]) == ("error_exit", "crash")
    assert ":when=6:" in later["rule"]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("goes-on", "crash"), ("panics", "aborted"), ("drops-output", "silent_corruption")],
)
def test_saying_that_memory_is_out_excuses_only_a_program_that_stops(name, verdict):
    assert case(name).verdicts == {verdict}


def test_a_loss_of_data_joins_the_finding_of_other_kinds():
    Path("in").write_text("old\n")
    result = campaign("--kinds=alloc,kill", "--", ALLOCATING, "rewrites")
    (finding,) = result.findings
    assert finding["verdict"] == "data_loss"
    assert {trial["fault_kind"] for trial in result.trials if "finding" in trial} == {
        "alloc",
        "kill",
    }


def test_stacks_with_the_same_page_offsets_are_two_sites():
    result = case("alike")
    assert result.report["verdicts"] == {"crash": 1, "error_exit": 1}
    assert functions(result.findings[0]["stack"])[0] == "small_frame"


def test_a_frame_of_many_sizes_gives_few_sites():
    result = case("varies")
    assert result.verdicts == {"error_exit"}
    assert len(result.trials) <= 4


def test_the_plan_is_bounded_and_says_so():
    result = case("many-stacks", "--sample=2")
    assert result.report["not_covered"] == [
        "43 allocation sites got no trial, because only the 200 that differ most get one"
    ]


def test_the_c_library_s_own_allocations_need_an_option():
    assert case("library").trials == []
    assert case("library", "--include=loader", "--sample=2", directory="all").verdicts == {
        "no_change"
    }


@pytest.mark.unsanitized
def test_the_shim_changes_no_verdict_and_keeps_the_user_s_allocator():
    allocator = """
        #include <stddef.h>
        void *__libc_malloc(size_t);
        void *malloc(size_t size) { char *p = __libc_malloc(size + 1); p[size] = 'u'; return p; }
    """
    program = """
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            char *spare = malloc(1), *block = malloc(40);
            return !block || block[40] != 'u' || puts(getenv("LD_PRELOAD")) < 0 || spare == block;
        }
    """
    library = os.path.abspath(build("user.so", allocator, "-shared", "-fPIC"))
    target = {"version": 1, "start": [build("shows", program)], "env": {"LD_PRELOAD": library}}
    Path("t.json").write_text(json.dumps(target))
    result = alloc_campaign("--target", "t.json")
    assert result.verdicts == {"no_change", "error_exit"}
    assert result.trials[0]["stdout"].endswith(f":{library}\n")


@pytest.mark.parametrize("link", ["-static", pytest.param("-static-pie", marks=pytest.mark.full)])
def test_a_static_program_needs_symbols(link):
    program = build("static", SOURCE.read_text(), "-D_GNU_SOURCE", link)
    result = case("unchecked", program=program)
    assert_finds_the_careless_caller(result)
    assert result.report["verdicts"] == {"crash": 1, "error_exit": 1}
    subprocess.run(["strip", program], check=True)
    result = case("unchecked", program=program, directory="stripped")
    assert result.trials == []
    assert result.report["not_covered"] == [
        "no allocation of static was failed, because it is linked statically, and has no symbol "
        "for malloc"
    ]


def test_a_program_s_own_malloc_is_reached():
    program = """
        #include <stddef.h>
        static char heap[1 << 16], *top = heap;
        void *malloc(size_t size) { return size > sizeof(heap) ? NULL : (top += size) - size; }
        int main(void) { *(char *)malloc(16) = 1; }
    """
    assert alloc_campaign("--", build("own", program)).kinds == [("crash", "malloc")]


def test_a_runtime_is_known_by_its_functions_and_needs_an_option():
    program = """
        #include <stdlib.h>
        void Py_Initialize(void) {}
        int main(void) { *(char *)malloc(16) = 1; }
    """
    command = ["--", "sh", "-c", f"{build('tool', program, '-rdynamic')} && {PROGRAMS}/goroutines"]
    result = alloc_campaign("--sample=1", *command)
    notes = sorted(result.report["not_covered"])
    assert [re.search(r"of (\w+) .* runtime \((\w+)\)", note).groups() for note in notes] == [
        (Path("/bin/sh").resolve().name, "shell"),
        ("goroutines", "Go"),
        ("tool", "Python"),
    ]
    assert alloc_campaign("--", "./tool", directory="without").trials == []
    included = alloc_campaign("--include=runtime", "--", "./tool", directory="with")
    assert included.kinds == [("crash", "malloc")]
    assert "--include runtime" in refused("campaign", "-o", "with", "--kinds=alloc", "--", "./tool")


def test_a_program_that_loses_the_preload_is_named():
    (note,) = alloc_campaign("--", "env", "-i", ALLOCATING, "unchecked").report["not_covered"]
    assert note.startswith("no allocation of allocating was failed, because it ran without LD_PRE")


def test_a_failed_survey_is_named():
    result = alloc_campaign("--", "sh", "-c", 'case "$LD_PRELOAD" in *sysfault*) exit 3; esac')
    assert "warning: no allocation failure is planned" in result.stderr
    (note,) = result.report["not_covered"]
    assert note.startswith("no allocation failure was tried, because the golden run")


def test_without_root(unprivileged):
    program = shutil.copy(ALLOCATING, unprivileged["cwd"])
    assert_finds_the_careless_caller(case("unchecked", program=program, **unprivileged))


def test_in_an_image_as_another_user():
    loaded = subprocess.check_output(["ldd", ALLOCATING], text=True)
    for library in re.findall(r"(/\S+) \(", loaded):
        Path(f"image{library}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, f"image{library}")
    shutil.copy(ALLOCATING, "image")
    Path("image/etc").mkdir()
    Path("image/etc/passwd").write_text("guest:x:4242:4242::/:/bin/sh\n")
    target = {"version": 1, "root": "image", "user": "guest", "start": ["/allocating", "unchecked"]}
    Path("t.json").write_text(json.dumps(target))
    assert_finds_the_careless_caller(alloc_campaign("--target", "t.json"))


def test_a_server_s_fault_has_a_step_and_ends_before_the_checks():
    server = """
        #include <arpa/inet.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(void) {
            struct sockaddr_in address = { AF_INET, htons(7000), { htonl(INADDR_LOOPBACK) } };
            int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
            char line[64];
            setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
            if (bind(listener, (void *)&address, sizeof(address)) || listen(listener, 8))
                return 1;
            for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
                while (read(client, line, sizeof(line)) > 0)
                    if (line[0] == 'h')
                        write(client, "no\\n", 3);
                    else if (malloc(8))
                        write(client, "ok\\n", 3);
                    else
                        write(client, "error\\n", 6);
        }
    """
    target = toy(start=[build("server", server)], after_restart=[])
    trials = alloc_campaign(*target).trials
    assert {(trial["verdict"], trial["step"]) for trial in trials} == {("handled", "puts")}
    assert [trial["fired"] for trial in trials] == [1, 5, 1]


@pytest.mark.full
def test_an_uncaught_bad_alloc_is_no_finding():
    if not shutil.which("c++"):
        pytest.skip("there is no C++ compiler")
    Path("new.cc").write_text("int main() { return *new int(0); }")
    subprocess.run(["c++", "new.cc", "-o", "new"], check=True)
    assert alloc_campaign("--", "./new").verdicts == {"aborted"}


def test_sha256sum_has_few_trials_and_no_finding():
    Path("in").write_text("text\n")
    result = alloc_campaign("--", "sha256sum", "in", env={**os.environ, "LC_ALL": "C.UTF-8"})
    assert 0 < len(result.trials) <= 12
    assert result.findings == []
