import ctypes
import json
import os
import platform
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    CORPUS,
    CPUS,
    ONCE,
    PLACEMENTS,
    PROGRAM,
    Summary,
    execute,
    needs_corpus,
    needs_two_cpus,
    numagauge,
    refusal,
    run,
)
from PIL import Image


def blurred(pixels):
    edge = np.pad(pixels.astype(np.int64), [(1, 1), (1, 1), (0, 0)][: pixels.ndim], mode="edge")
    height, width = pixels.shape[:2]
    return (sum(edge[y : y + height, x : x + width] for y in range(3) for x in range(3)) + 4) // 9


def assert_blurs_as_numpy(path):
    source = Image.open(path)
    run("blur --placement next-touch --output out.png --input", path)
    pixels = np.asarray(source.convert("RGB") if source.mode == "P" else source)
    assert np.array_equal(np.asarray(Image.open("out.png")), blurred(pixels))


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "I;16"])
def test_a_png_is_blurred_as_numpy_does_it(mode):
    random = np.random.default_rng(1)
    if mode == "I;16":
        image = Image.fromarray(random.integers(0, 65536, (45, 150), np.uint16))
    else:
        image = Image.fromarray(random.integers(0, 256, (45, 150, 4), np.uint8))
        image = image.convert("RGB").quantize(13) if mode == "P" else image.convert(mode)
    image.save("in.png")
    assert_blurs_as_numpy("in.png")


@needs_corpus
@pytest.mark.parametrize("name", ["chelsea.png", "basn6a08.png", "basn0g16.png", "s01n3p01.png"])
def test_other_programs_pngs_are_blurred_as_numpy_does_it(name):
    assert_blurs_as_numpy(CORPUS / "images" / name)


@pytest.mark.parametrize("mode, progressive", [("RGB", False), ("L", True), ("CMYK", False)])
def test_a_jpeg_is_told_by_its_content(mode, progressive):
    noise = np.random.default_rng(1).integers(0, 255, (70, 90, 3), np.uint8)
    Image.fromarray(noise).convert(mode).save("my photo.png", "JPEG", progressive=progressive)
    run("blur --placement first-touch --output out.tiff --input", "my photo.png")
    expected = np.asarray(Image.open("my photo.png").convert("L" if mode == "L" else "RGB"))
    assert np.array_equal(np.asarray(Image.open("out.tiff")), blurred(expected))
    Path("cut.jpg").write_bytes(Path("my photo.png").read_bytes()[:-300])
    assert "truncated or corrupt JPEG" in refusal("run", "blur", "--input", "cut.jpg")


@pytest.mark.parametrize(
    "line",
    [
        f"--size 333x77 --layout 16-srp --runtime openmp,pthreads --placement {PLACEMENTS}",
        "--size 1x1,700x3 --pixel rgb16 --layout 16-srp --kernel naive,optimal,simd "
        "--fetch direct,staged --placement next-touch+dynamic",
        "--size 900x130 --pixel grey8,rgb8,rgba16 --tile 256,16KiB --channel inline,engine "
        "--placement interleave+flat-stealing",
        "--size 64x300 --layout tsar --placement clustered-stealing,one-bank+waterfall",
        "--size 2MiB --layout l3 --threads 1,3 --pages base --placement replicate",
    ],
)
def test_every_combination_matches_the_reference(line):
    assert run(f"blur {line}").statuses() == {"ok"}


def test_the_run_folder():
    summary = run("blur --size 256x256 --placement one-bank,autonuma,clustered", repetitions=6)
    row = summary.rows(placement="clustered", metric="time")[0]
    assert float(row["ci_low"]) <= float(row["median"]) <= float(row["ci_high"])
    assert (row["unit"], row["samples"], row["cache_resident"]) == ("s", "6", "true")
    assert "baseline" in summary.output

    results = json.loads((summary.folder / "results.json").read_text(), parse_constant=pytest.fail)
    assert {"kernel", "thp", "governor", "bios_version"} <= set(results["context"]["settings"])
    rounds = [entry["repetition_index"] for entry in results["benchmarks"]]
    assert rounds == sorted(rounds), "rivals take turns"
    assert "cluster 0" in numagauge("topo", "--machine", summary.folder / "machine.xml").stdout

    before = {path: path.read_bytes() for path in summary.folder.iterdir()}
    assert "already holds a run" in refusal("run", "blur", "--out", summary.folder)
    assert before == {path: path.read_bytes() for path in summary.folder.iterdir()}


@pytest.mark.parametrize(
    "line, message",
    [
        ("rnu", "did you mean 'run'"),
        ("run blurr", "did you mean 'blur'"),
        ("run blur --placment one-bank", "did you mean '--placement'"),
        ("run blur --placement one-bank,frist-touch", "did you mean 'first-touch'"),
        ("run blur --layout 16srp", "did you mean '16-srp'"),
        ("run blur --layout missing.toml", "cannot read missing.toml"),
        ("run blur --size", "needs a value"),
        ("run blur --size 0x5", "from 1 to"),
        ("run blur --size 4x4x4", "like 4096x4096"),
        ("run blur --size 900TiB", "does not fit"),
        ("run blur --threads 0", "--threads"),
        ("run blur --repetitions many", "--repetitions"),
        ("run blur --input .", "is a folder"),
        ("run blur --output out.gif", "end it in .png"),
        ("run blur --output nowhere/out.png", "create its folder"),
        ("run blur --pixel rgba8 --output out.ppm", "alpha"),
        ("run blur --size 8x8,9x9 --output out.png", "several images"),
        ("run blur --fetch direct --tile 4KiB", "--tile has no effect"),
        ("run blur --machine other.xml", "--dry-run"),
    ],
)
def test_bad_input_writes_nothing(line, message):
    assert message in refusal(*line.split())
    assert not list(Path().iterdir())


def test_an_address_limit_refuses_a_size_and_shrinks_the_default():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (110 << 20, 110 << 20))

    assert "ulimit -v" in refusal("run", "blur", "--size", "1GiB", preexec_fn=limit)
    assert "shrank" in run("blur --placement first-touch --threads 1", preexec_fn=limit).output


def test_peak_memory_is_input_plus_output():
    run("blur --size 8192x8192", prefix=["/usr/bin/time", "-f", "%M", "-o", "peak"])
    assert int(Path("peak").read_text()) < 3 * 64 * 1024


@needs_two_cpus
@pytest.mark.parametrize("env", [{}, {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}])
def test_it_uses_exactly_what_is_granted(env):
    def cpus(granted):
        topo = numagauge(
            "topo",
            "--json",
            "--layout",
            "16-srp",
            env=env,
            preexec_fn=lambda: os.sched_setaffinity(0, granted),
        )
        return {cpu for cluster in json.loads(topo.stdout)["clusters"] for cpu in cluster["cpus"]}

    assert cpus(CPUS[-1:]) == {CPUS[-1]}
    assert cpus(CPUS[:2]) == set(CPUS[:2])
    assert run("blur --size 64x64 --placement clustered --threads 3", env=env).statuses() == {"ok"}


def test_too_few_openmp_threads_is_a_skip():
    line = "blur --size 64x64 --placement first-touch --threads 2 --runtime openmp,pthreads"
    summary = run(line, env={"OMP_THREAD_LIMIT": "1"})
    assert "OMP_THREAD_LIMIT" in summary.rows(runtime="openmp", status="skipped")[0]["reason"]
    assert summary.statuses(runtime="pthreads") == {"ok"}
    usual = run(line.partition(" --runtime")[0], env={"OMP_THREAD_LIMIT": "1"})
    assert usual.statuses(runtime="pthreads") == {"ok"} and "OMP_THREAD_LIMIT" in usual.output


def test_a_reader_may_leave_but_a_full_disk_is_an_error():
    line = f"{ONCE} blur --size 64x64"
    execute("bash", "-o", "pipefail", "-c", f"{line} --out piped | true")
    assert Summary("piped").statuses() == {"ok"}
    errors = execute("bash", "-c", f"{line} --out full >/dev/full", status=1).stderr
    assert "cannot write the output: No space" in errors
    assert Summary("full").statuses() == {"ok"}


@needs_two_cpus
def test_a_pinned_layout_is_given_exactly_or_refused():
    free = numagauge("topo", "--layout", "16-srp", "--pin", "pin.toml", "--json").stdout
    assert numagauge("topo", "--layout", "pin.toml", "--json").stdout == free
    narrow = execute("taskset", "-c", CPUS[0], PROGRAM, "topo", "--layout", "pin.toml", status=2)
    assert "pinned to CPU" in narrow.stderr


def test_another_machines_description_is_not_taken_for_this_one():
    assert "HWLOC_XMLFILE" in refusal("run", "blur", env={"HWLOC_XMLFILE": "missing.xml"})


@pytest.mark.skipif(
    platform.machine() != "x86_64" or Path("/sys/devices/system/node/node1").exists(),
    reason="this host is no x86-64 with one node",
)
def test_a_container_that_denies_the_placement_calls():
    def deny():
        """A seccomp filter: EPERM for mbind, set_mempolicy, get_mempolicy and move_pages."""
        steps = [(0x20, 0, 0, 0)]
        for number in (237, 238, 239, 279):
            steps += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50001)]
        steps.append((0x06, 0, 0, 0x7FFF0000))
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
        assert prctl(38, word(1), word(0), word(0), word(0)) == 0
        assert prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0

    summary = run("latency bandwidth blur srg --size 1MiB --pages base", preexec_fn=deny)
    assert summary.statuses() == {"ok"}
    assert "placement calls are refused" in numagauge("doctor", preexec_fn=deny).stdout
