import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
from conftest import ONCE, PLACEMENTS, Summary, in_guest, numagauge, refusal, run
from PIL import Image
from scipy import ndimage

FIVE = "fft epfilter histogram raytrace stencil"


@pytest.mark.parametrize(
    "line, env",
    [
        (f"{FIVE} --size 100KiB --layout 16-srp --placement {PLACEMENTS}", {}),
        (
            f"{FIVE} --size 1B,400KiB --threads 3 --runtime pthreads --placement first-touch+dynamic",
            {},
        ),
        (
            "epfilter histogram raytrace stencil fft --size 1x1,333x41,13x1x4,9x7x5,2^13 --threads 5 --placement one-bank",
            {},
        ),
        (f"{FIVE} --size 3MiB --placement first-touch", {"NUMAGAUGE_SIMD": "AVX2"}),
    ],
)
def test_the_output_is_right_under_every_placement(line, env):
    if env and numagauge("run", "blur", "--dry-run", env=env, status=None).returncode:
        pytest.skip("this host lacks AVX2")
    summary = run(line, env=env)
    assert summary.statuses() == {"ok"}
    assert {row["benchmark"] for row in summary.all} == set(FIVE.split())


@pytest.mark.parametrize("shape, dtype", [((45, 230), np.uint16), ((20, 50, 3), np.uint8)])
def test_the_filter_is_the_whole_two_dimensional_convolution(shape, dtype):
    top = np.iinfo(dtype).max
    pixels = np.random.default_rng(1).choice([0, top, top, top // 3], shape).astype(dtype)
    Image.fromarray(pixels).save("in.tiff")
    assert run(
        "epfilter histogram --placement clustered --input in.tiff --output out.tiff"
    ).statuses() == {"ok"}
    weights = np.outer(18 - abs(np.arange(-17, 18)), np.ones(201)).reshape(
        35, 201, *[1] * (len(shape) - 2)
    )
    sums = ndimage.correlate(pixels.astype(float), weights, mode="nearest")
    assert np.array_equal(
        np.asarray(Image.open("out.tiff")), (sums + weights.sum() // 2) // weights.sum()
    )


def test_the_scene_has_two_balls():
    run("raytrace --size 100x100 --placement clustered --output out.png")
    image = Image.open("out.png")
    (red, _, not_blue), (not_red, _, blue) = image.getpixel((32, 56)), image.getpixel((70, 64))
    assert red > not_blue and blue > not_red


def test_scaling():
    summary = run(
        "stencil --size 1MiB --layout 16-srp --threads sweep --bind close --placement clustered"
    )
    assert [row["threads"] for row in summary.rows(metric="time")] == [
        "1",
        "2",
        "3",
        "4",
        "6",
        "8",
        "12",
        "16",
    ]
    assert summary.value("speedup", threads=1) == 1
    assert summary.value("efficiency", threads=4) == pytest.approx(
        summary.value("speedup", threads=4) / 4
    )
    assert "flattens at" in summary.output or "is highest at" in summary.output
    numagauge("report", summary.folder)


def test_dataflow():
    summary = run("dataflow --size 640 --layout 16-srp")
    assert len(summary.values("time")) == 18
    assert all(0 < share < 1 for share in summary.values("library_share_actor_14"))
    assert run(
        "dataflow --size 64 --words 4,1000 --channel engine --mapping auto --polling mirrored"
    ).statuses() == {"ok"}


def write_input(name, first_value):
    values = np.arange(70, dtype=np.uint8)
    values[0] = first_value
    if name.endswith(".pgm"):
        Path(name).write_bytes(b"P5 10 7 255\n" + values.tobytes())
    else:
        voxels = values[:64].astype(np.int16).reshape(4, 4, 4)
        nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), name)


# The checksums are those that version 0.1.0 stored for these two files.
@pytest.mark.parametrize(
    "application, name, released_checksum",
    [("blur", "in.pgm", "dbe44e1bfa404e58"), ("srg", "in.nii", "415fdfa2b2a7538d")],
)
def test_a_released_run_resumes_only_on_its_own_input(application, name, released_checksum):
    line = f"run {application} --input {name} --placement first-touch --repetitions 2 --no-report"
    line = [*line.split(), "--resume", "--out", "out"]
    write_input(name, first_value=0)
    numagauge(*line)
    journal = Path("out/journal.jsonl")
    header, first_sample = map(json.loads, journal.read_text().splitlines()[:2])
    inputs = header["plan"][0]["inputs"]
    assert inputs[name].startswith("xxh3:")
    inputs[name] = released_checksum
    journal.write_text(f"{json.dumps(header)}\n{json.dumps(first_sample)}\n")

    write_input(name, first_value=1)
    assert f"the checksum of {name}" in refusal(*line)
    write_input(name, first_value=0)
    numagauge(*line)
    assert json.loads(journal.read_text().splitlines()[1]) == first_sample
    assert Summary("out").rows(metric="time")[0]["samples"] == "2"


def test_bad_input():
    assert "the nearest are 262144 and 524288" in refusal("run", "fft", "--size", "300000")
    assert "the nearest are 64 and 128" in refusal("run", "dataflow", "--size", "100")
    assert "--placement" in refusal("run", "dataflow", "--placement", "one-bank")
    for name in [*FIVE.split(), "dataflow"]:
        assert "does not fit" in refusal("run", name, "--size", "500TiB")


def test_touch_policies_raise_locality_in_the_guest(tmp_path):
    names = ["fft", "epfilter", "histogram", "stencil"]
    script = f"""set -e
    {ONCE} {" ".join(names)} --size 4MiB --threads 4 --placement serial-touch,first-touch,next-touch --out out
    {ONCE} dataflow --size 64 --layout 16-srp --mapping serpentine --polling mirrored --buffering two-end --out flow
    """
    in_guest(tmp_path, script)
    for name in names:
        serial, first, moved = Summary("out").values("local_fraction", benchmark=name)
        assert serial < 0.3 and first > 0.99 and moved > 0.8, name
    assert Summary("flow").statuses() == {"ok"}
