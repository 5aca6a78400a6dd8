"""An installation, outside its checkout."""

from pathlib import Path

from conftest import BUILD, ROOT, execute

JOB = ["run", "blur", "--size", "512x512", "--repetitions", "1", "--layout", "16-srp", "--out"]


def test_an_installation_can_be_moved_and_built_against():
    execute("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
    prefix = Path("first").rename("moved here").resolve()
    assert "Report: out/report.html" in execute(prefix / "bin/numagauge", *JOB, "out").stdout
    assert "--sweep" in execute(prefix / "bin/numagauge-submit", "--help").stdout
    assert (prefix / "share/numagauge/layouts/16-srp.toml").exists()
    assert "placement" in (prefix / "share/man/man1/numagauge.1").read_text()
    complete = 'source "$0"; COMP_WORDS=(numagauge run --placement one-bank,fi); COMP_CWORD=3; _numagauge; echo "${COMPREPLY[@]}"'
    assert (
        execute(
            "bash", "-c", complete, prefix / "share/bash-completion/completions/numagauge"
        ).stdout
        == "one-bank,first-touch\n"
    )

    execute(
        "cmake",
        "-S",
        ROOT / "examples/placer",
        "-B",
        "example",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    execute("cmake", "--build", "example")
    for placement in ["first-touch", "next-touch", "clustered-stealing", "replicate+dynamic"]:
        output = execute("example/example", placement, env={"OMP_PROC_BIND": "true"}).stdout
        assert output.startswith(f"sum {8 * sum(range(5_000_000))},")
    assert "did you mean" in execute("example/example", "first-tuch", status=1).stderr


def test_plain_cmake_names_all_that_is_missing():
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["PNG", "fmt"]]
    errors = execute("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", *hidden, status=1).stderr
    assert "libpng-dev" in errors and "libfmt-dev" in errors
