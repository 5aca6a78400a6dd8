"""The installed libraries, used from C, Fortran, C++ and Google Benchmark in a moved prefix."""

import json
import re
import shlex
from pathlib import Path

import pytest
from conftest import (
    BUILD,
    CPUS,
    ROOT,
    execute,
    flat,
    in_guest,
    needs_two_cpus,
    numagauge,
    refusal,
)

BOUND = {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads", "OMP_WAIT_POLICY": "passive"}
EXAMPLES = {"c": "triad.c", "fortran": "smooth.f90", "kernel": "axpy.cpp"}
SAMPLES = ROOT / "placement/samples"
# The scenarios of existing_arrays.c that mean something on one node, and those that need more.
ON_ANY_MACHINE = [
    "follows_threads",
    "static_and_stack",
    "untouched_forked_and_locked",
    "bad_input",
    "masks_stay",
    "several_callers",
    "next_user_decides",
    "system_calls",
    "own_handler",
    "crash_stays_crash",
    "blocked_faults",
    "freed_while_armed",
    "many_arrays",
]
ON_SEVERAL_NODES = [
    "follows_threads",
    "follows_banks",
    "neighbours_stay",
    "static_and_stack",
    "untouched_forked_and_locked",
    "explicit_huge_pages",
    "leaves_no_binding",
    "full_node",
    "pinned_pages",
    "next_user_decides",
    "own_handler",
    "freed_while_armed",
]
KERNEL_PLACEMENTS = [
    "serial-touch",
    "one-bank",
    "interleave",
    "first-touch",
    "next-touch",
    "clustered",
]
BRIEFLY = "--benchmark_min_time=0.001"


class Installation:
    """Builds each program once, with the flags that pkg-config gives."""

    def __init__(self, folder):
        self.folder = folder
        execute("cmake", "--install", BUILD, "--prefix", folder / "first")
        self.prefix = (folder / "first").rename(folder / "moved here")

    def ask(self, *question):
        env = {"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        return shlex.split(execute("pkg-config", *question, env=env).stdout)

    def build(self, source, runtime="-fopenmp"):
        program = self.folder / (source.stem if runtime == "-fopenmp" else f"{source.stem}-libomp")
        if program.exists():
            return program
        package = "numagauge-benchmark" if "benchmark.hpp" in source.read_text() else "numagauge"
        compiler = {".c": "cc", ".cpp": "c++", ".f90": "gfortran"}[source.suffix]
        module = self.ask("--variable=fortran_module", package) if compiler == "gfortran" else []
        flags = ["-fopenmp", "-Wall", "-Wextra", *self.ask("--cflags", package)]
        objects = [self.folder / f"{Path(file).stem}.o" for file in [*module, source]]
        if not objects[-1].exists():
            warnings = execute(compiler, "-c", *flags, *module, source, cwd=self.folder).stderr
            assert "include/numagauge" not in warnings
        libraries = [*self.ask("--libs", package), "-lnuma", runtime]
        execute(compiler, *objects, *libraries, "-o", program)
        return program

    def example(self, name):
        return self.build(ROOT / "examples" / name / EXAMPLES[name])

    def on_libomp(self, source):
        """LLVM's runtime takes GCC's calls too."""
        if "libomp.so.5" not in execute("/sbin/ldconfig", "-p").stdout:
            pytest.skip("needs LLVM's OpenMP runtime")
        return self.build(source, "-l:libomp.so.5")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("library"))


def all_ok(scenarios):
    return [f"{name}: ok" for name in scenarios]


def findings(output):
    return dict(line.split("=", 1) for line in output.splitlines())


def repetitions(path):
    entries = json.loads(Path(path).read_text())["benchmarks"]
    return [entry for entry in entries if entry["run_type"] == "iteration"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_builds_through_cmake_and_pkg_config(installed, name):
    source = installed.prefix / "share/doc/numagauge/examples" / name
    options = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={installed.prefix}"]
    execute("cmake", "-S", source, "-B", "build", *options)
    execute("cmake", "--build", "build")
    expected = {
        "c": "100% after\nlast value 7499998\n",
        "fortran": f"100% after\nsum {3 * 999 * 2400}\n",
        "kernel": "axpy/placement:first-touch/real_time",
    }
    flags = ["--placement", "first-touch", BRIEFLY] if name == "kernel" else []
    for program in [Path("build", Path(EXAMPLES[name]).stem), installed.example(name)]:
        assert expected[name] in execute(program, *flags, env={**BOUND, "MIB": "1"}).stdout


def test_the_libraries_link_no_openmp_runtime_and_nothing_under_the_gpl(installed):
    # The compiler's own libraries have the runtime exception.
    allowed = (
        r"ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+|fmt|hwloc|numa|xxhash|tomlplusplus|iconv)"
    )
    for name in ["placement", "benchmark"]:
        headers = execute("objdump", "-p", installed.prefix / f"lib/libnumagauge-{name}.so").stdout
        needed = re.findall(r"NEEDED +(\S+?)\.so", headers)
        assert "libnuma" in needed
        assert [library for library in needed if not re.fullmatch(allowed, library)] == []


@needs_two_cpus
@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_no_program_comes_to_harm(installed, runtime):
    build = installed.on_libomp if runtime == "libomp" else installed.build
    done = execute(build(SAMPLES / "existing_arrays.c"), *ON_ANY_MACHINE, env=BOUND)
    assert (done.stdout.splitlines(), done.stderr) == (all_ok(ON_ANY_MACHINE), "")


def check_fortran_arrays(output):
    found = findings(output)
    for kind in ["common", "rank3", "derived", "character", "pointer", "section"]:
        assert float(found[kind]) > 0.95, kind
    assert "not contiguous" in found["strided"]
    assert "did you mean 'first-touch'" in found["unknown"]
    assert "assumed size" in found["assumed"]
    assert [found[key] for key in ["empty", "armed", "released", "intact"]] == ["0", "0", "0", "T"]


def test_fortran_passes_every_kind_of_array(installed):
    check_fortran_arrays(execute(installed.build(SAMPLES / "fortran_arrays.f90"), env=BOUND).stdout)


def check_placer(output, cpus):
    found = findings(output)
    assert (found["kept_mask"], found["loop_cpus"]) == ("1", str(cpus))
    assert float(found["local"]) > 0.95
    assert "100% of the array was not where the policy puts it" in found["promise"]
    return found


@needs_two_cpus
def test_a_placer_frees_its_caller_takes_huge_pages_and_checks_its_promise(installed):
    source = SAMPLES / "placer_habits.cpp"
    found = check_placer(execute(installed.build(source), "first-touch").stdout, len(CPUS))
    check_placer(execute(installed.build(source), "next-touch", env=BOUND).stdout, len(CPUS))
    plan = numagauge("run", "blur", "--size", "38MiB", "--placement", "first-touch", "--out", "run",
                     "--repetitions", "1", "--no-report").stdout  # fmt: skip
    assert found["huge"] == str(int("pages=huge" in flat(plan)))


@pytest.fixture(scope="module")
def kernels(installed):
    return installed.build(ROOT / "harness/samples/kernels.cpp")


def test_a_kernel_runs_under_every_placement_and_gets_a_verdict_and_a_page(kernels):
    flags = ["--benchmark_filter=sized|idle|plain", "--repetitions", "3", "--benchmark_out=k.json"]
    done = execute(kernels, *flags, env=BOUND)
    assert "format_version" not in done.stdout + done.stderr
    names = [entry["run_name"] for entry in repetitions("k.json")]
    assert len(names) == 3 * (3 * len(KERNEL_PLACEMENTS) + 1)
    assert not any(entry.get("error_occurred") for entry in repetitions("k.json"))

    contests = json.loads(numagauge("compare", "--json", "k.json").stdout)["applications"]
    assert [contest["subject"].split(",")[0] for contest in contests] == [
        "sized (arguments=65536",
        "sized (arguments=1048576",
        "idle",
    ]
    for contest in contests:
        assert sorted(rival["placement"] for rival in contest["ranking"]) == sorted(
            KERNEL_PLACEMENTS
        )
        assert contest["baseline"] == "one-bank"
    times = [
        e["real_time"] for e in repetitions("k.json") if "idle/placement:one-bank" in e["name"]
    ]
    (one_bank,) = [rival for rival in contests[2]["ranking"] if rival["placement"] == "one-bank"]
    assert one_bank["median"] == pytest.approx(sorted(times)[1] * 1e-9)

    assert numagauge("report", "k.json").stdout == "Report: k.html\n"
    assert "use the static schedule" in flat(Path("k.html").read_text())


def test_a_broken_promise_fails_its_case(kernels):
    flags = ["--benchmark_filter=vanishing|unplaced|wrong", "--benchmark_repetitions=3"]
    flags += ["--placement=first-touch", "--benchmark_format=json"]
    Path("k.json").write_text(execute(kernels, *flags, env=BOUND, status=1).stdout)
    output = flat(numagauge("compare", "k.json", status=None).stdout)
    assert re.search(r"invalid.{0,40}: 50% of the array was not where the policy puts it", output)
    assert re.search(r"failed.{0,40}: no array was placed", output)
    assert re.search(r'failed.{0,40}: the sum is "NaN"', output)


def test_a_kernel_refuses_bad_flags(kernels):
    for flags, words in {
        "--placement first-tuch": "did you mean 'first-touch'",
        "--placement replicate": "one address",
        "--placement autonuma": "numagauge advise",
        "--placement": "needs a value",
        "--pages=tiny": "base, huge",
    }.items():
        done = execute(kernels, *flags.split(), status=2)
        assert words in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""


def test_files_that_hold_no_kernel_are_refused(kernels):
    flags = ["--benchmark_filter=idle", "--benchmark_repetitions=2", "--placement=interleave"]
    execute(kernels, *flags, "--benchmark_out=good.json", env=BOUND)
    good = Path("good.json").read_text()
    execute(
        kernels,
        *flags,
        "--benchmark_out=means.json",
        "--benchmark_report_aggregates_only",
        env=BOUND,
    )
    assert "--benchmark_report_aggregates_only" in refusal("compare", "means.json")
    for text, words in {
        good[: len(good) // 2]: "run to its end",
        good.replace("numagauge_run", "other"): "NUMAGAUGE_BENCHMARK",
        good.replace('"real_time":', '"time":'): "damaged",
        "[1, 2]": "not Google Benchmark's JSON",
        "[" * 100_000: "levels",
    }.items():
        Path("bad.json").write_text(text)
        assert words in refusal("compare", "bad.json")

    # The spread of a counter that is always zero is written like this.
    Path("odd.json").write_text(
        good.replace('"threads": 1,', '"a": NaN, "b": -Infinity,'), "utf-16"
    )
    assert "interleave" in numagauge("compare", "odd.json").stdout
    assert "idle" in numagauge("compare", "good.json", "odd.json").stdout
    for words in ["report good.json --out", "compare good.json odd.json --csv"]:
        assert "would replace" in refusal(*words.split(), "good.json")


# khugepaged would now and then join the pages at a border before they are counted.
SETTING_UP = "echo 3600000 >/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs"
BINDING = " ".join(f"{name}={value}" for name, value in BOUND.items())
FOUR_NODES = f"""
{SETTING_UP}
./existing_arrays unbound_threads >unbound.txt
MIB=1 ./axpy >unbound-kernel.txt 2>&1; echo "status $?" >>unbound-kernel.txt
for placement in first-touch next-touch; do ./placer_habits $placement >placer-$placement.txt; done
export {BINDING}
echo 16 >/proc/sys/vm/nr_hugepages
./existing_arrays {" ".join(ON_SEVERAL_NODES)} >scenarios.txt
./existing_arrays-libomp next_user_decides masks_stay static_and_stack >libomp.txt
./triad >triad.txt
./smooth >smooth.txt
./fortran_arrays >fortran.txt
MIB=2 ./axpy {BRIEFLY} --benchmark_out=axpy.json >/dev/null 2>&1
"""


@pytest.fixture(scope="module")
def guest(installed):
    for name in EXAMPLES:
        installed.example(name)
    for name in ["existing_arrays.c", "fortran_arrays.f90", "placer_habits.cpp"]:
        installed.build(SAMPLES / name)
    installed.on_libomp(SAMPLES / "existing_arrays.c")
    in_guest(installed.folder, FOUR_NODES, "-s", "4x2", "-m", "256")
    return lambda name: (installed.folder / name).read_text()


@pytest.mark.parametrize("program", ["triad", "smooth"])
def test_the_examples_become_local_on_four_nodes(guest, program):
    before, after = re.match(r"(\d+)% local before, (\d+)% after", guest(f"{program}.txt")).groups()
    assert int(before) < 40 and int(after) >= 95


def test_every_kind_of_memory_is_placed_or_refused_on_four_nodes(guest):
    assert guest("scenarios.txt").splitlines() == all_ok(ON_SEVERAL_NODES)
    assert guest("libomp.txt").count(": ok\n") == 3, guest("libomp.txt")
    check_fortran_arrays(guest("fortran.txt"))


def test_unbound_threads_are_called_so(guest):
    assert guest("unbound.txt") == "unbound_threads: ok\n"
    assert re.fullmatch(r".*not bound.*OMP_PROC_BIND.*\nstatus 2\n", guest("unbound-kernel.txt"))


@pytest.mark.parametrize("placement", ["first-touch", "next-touch"])
def test_a_placer_is_local_with_huge_pages_on_four_nodes(guest, placement):
    assert check_placer(guest(f"placer-{placement}.txt"), 8)["huge"] == "1"


def test_a_kernel_counts_its_local_pages_on_four_nodes(guest):
    entries = json.loads(guest("axpy.json"))["benchmarks"]
    local = {re.search(r":([\w-]+)", e["name"])[1]: e["local_fraction"] for e in entries}
    expected = dict(zip(KERNEL_PLACEMENTS, [0.25, 0.25, 0.25, 1, 1, 1], strict=True))
    assert local == pytest.approx(expected, abs=0.05)


@pytest.mark.slow
def test_threads_on_a_node_without_memory_get_the_nearest(installed):
    installed.example("c")
    script = f"""{SETTING_UP}
        for placement in first-touch next-touch; do {BINDING} ./triad $placement; done"""
    output = in_guest(installed.folder, script, "-s", "odd", "-m", "256").stdout
    assert [int(share) >= 95 for share in re.findall(r"(\d+)% after", output)] == [True, True]
