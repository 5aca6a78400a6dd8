"""What the tests of exec share: the programs of launch/samples, and real ones from packages."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from conftest import BUILD, PROGRAM, ROOT, execute

AWKWARD = BUILD / "launch/awkward"
SERIAL = BUILD / "launch/serial_start"
NEXT_TOUCH = [PROGRAM, "exec", "--placement", "auto-next-touch"]
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1"

# These need more than the project's own compiler, so the tests build them.
BUILD_COMMANDS = {
    "masks": "cc -O1 -fopenmp {}/masks.c -o masks",
    "static-masks": "cc -O1 -fopenmp -static {}/masks.c -o static-masks",
    "no-pinning": "cc -O1 {}/no_pinning.c -o no-pinning",
    "large-tls": "cc -O1 -pthread {}/large_tls.c -o large-tls",
    "blas": "cc -O1 {}/blas.c -lopenblas -o blas",
    "linked-jemalloc": "gfortran -O1 -fopenmp {}/common.f90 -l:libjemalloc.so.2 -o linked-jemalloc",
    "sanitized": "cc -O1 -fopenmp -fsanitize=address {}/masks.c -o sanitized",
    "rank": "mpicc -O1 -fopenmp {}/rank.c -o rank",
    "where": "cc -O1 -fopenmp {}/where.c -o where",
    "common": "gfortran -O1 -fopenmp {}/common.f90 -o common",
}

# With an argument, it also tells the share of the matrix's pages that are on the node of the
# OpenBLAS thread which multiplies them: each of the four takes a block of rows.
NUMPY = """
import ctypes, sys, numpy
matrix = numpy.full((2048, 1536), 2.0)
vector = numpy.arange(1536.0)
print(sum((matrix @ vector).sum() for _ in range(40)))
if len(sys.argv) > 1:
    pages = numpy.arange(0, matrix.nbytes, 4096, dtype="u8") + numpy.uint64(matrix.ctypes.data)
    nodes = numpy.zeros(len(pages), "i4")
    words = [279, 0, len(pages), pages.ctypes.data, 0, nodes.ctypes.data, 0]  # move_pages
    ctypes.CDLL(None).syscall(*map(ctypes.c_long, words))
    blocks = [numpy.bincount(block, minlength=4) for block in numpy.array_split(nodes, 4)]
    assert len({block.argmax() for block in blocks}) == 4, blocks
    print(f"local={sum(block.max() for block in blocks) / len(pages):.3f}")
"""
PYTHON = """
import hashlib, threading
data = bytearray(range(256)) * 40000
parts = {}
def work(n): parts[n] = hashlib.md5(memoryview(data)[n << 21 :]).hexdigest()
threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
[t.start() for t in threads], [t.join() for t in threads]
print(sorted(parts.items()))
"""
# Each has threads, and at least 1 MiB of data by the time they work.
TOOLS = {
    "xz": "xz -T4 -0 --block-size=1200000 -c words",
    "sort": "sort --parallel=4 -S 40M words",
    "zstd": "zstd -T4 -1 -q -c words",
    "python": f"{sys.executable} threads.py",
}
JAVA = "class Sum { public static void main(String[] a) { System.out.println(java.util.stream.LongStream.range(0, 5000000).parallel().boxed().reduce(0L, Long::sum)); } }"
BACKGROUND_THREADS = "env OMP_NUM_THREADS=2 MALLOC_CONF=background_thread:true"
JEMALLOC = BACKGROUND_THREADS + " LD_PRELOAD=libjemalloc.so.2"
# Each program's command, with {} where numagauge goes, and the sample that it needs built.
REAL = {
    **{name: ("{} " + command, None) for name, command in TOOLS.items()},
    "openblas": ("{} ./blas", "blas"),
    "jemalloc": (JEMALLOC + " {} " + TOOLS["python"], None),
    "linked-jemalloc": (BACKGROUND_THREADS + " {} ./linked-jemalloc", "linked-jemalloc"),
    "numpy": (f"{{}} {sys.executable} multiply.py", None),
    "open-mpi": (MPIRUN + " -n 2 --bind-to none -x OMP_NUM_THREADS=2 {} ./rank", "rank"),
    "gfortran": ("env OMP_NUM_THREADS=2 {} ./common", "common"),
    "java": ("{} java Sum.java", None),
}

needs_dispatch = pytest.mark.skipif(
    PROGRAM.exists() and execute(*NEXT_TOUCH, "--", "true", status=None).returncode != 0,
    reason="this host lacks Syscall User Dispatch",
)


def need(tool: str) -> None:
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")


def build(name: str, folder: Path) -> Path:
    words = [word.format(ROOT / "launch/samples") for word in BUILD_COMMANDS[name].split()]
    need(words[0])
    if not (folder / name).exists():
        done = execute(*words, cwd=folder, status=None)
        if missing := re.search(r"(cblas.h): No such file|cannot find (\S+)", done.stderr):
            pytest.skip(f"needs {missing[1] or missing[2]}")
        assert done.returncode == 0, done.stderr
    return folder / name


def write_inputs(folder: Path) -> None:
    (folder / "words").write_text("".join(f"{n * 7919 % 1000003}\n" for n in range(400000)))
    (folder / "threads.py").write_text(PYTHON)
    (folder / "multiply.py").write_text(NUMPY)


def real_program(name):
    """Sets one of REAL up in this folder. The result runs it behind a prefix, and sums its output."""
    command, sample = REAL[name]
    if sample:
        build(sample, Path())
    elif name == "jemalloc":
        if execute(*JEMALLOC.split(), "true").stderr:
            pytest.skip("needs jemalloc")
    else:
        need(command.split()[1])
    write_inputs(Path())
    Path("Sum.java").write_text(JAVA)

    def run(*prefix):
        line = command.format(shlex.join(map(str, prefix)))
        return execute("bash", "-o", "pipefail", "-c", f"{line} | md5sum", timeout=120)

    return run


def armed(text: str) -> list[float]:
    """The MiB that each closing line gives."""
    return [float(size) for size in re.findall(r"armed ([\d.]+) MiB", text)]


def figures(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S+)", text))
