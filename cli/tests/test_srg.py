import gzip
import re
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
from conftest import CORPUS, needs_corpus, refusal, run
from scipy import ndimage

BRAIN = Path("/usr/share/mricron/templates/ch2better.nii.gz")
ONE = "srg --placement clustered-stealing"


def region(inside, seed):
    labels, _ = ndimage.label(inside)
    return labels == labels[seed]


def save(name, data, kind=nibabel.Nifti1Image):
    nibabel.save(kind(data, np.diag([2, -3, 4, 1]), dtype=data.dtype), name)
    return Path(name)


@pytest.fixture
def noise():
    data = np.random.default_rng(1).integers(0, 100, (37, 21, 19))
    data[4:7, 5:8, 6:9] = 45
    return data


@pytest.mark.skipif(not BRAIN.exists(), reason="needs the package mricron-data")
def test_a_full_size_brain():
    summary = run(f"srg --layout 16-srp --input {BRAIN} --seed 110,185,200 --range 81:111")
    assert summary.values("voxels") == [8077832] * 4


def assert_the_mask_overlays(path):
    summary = run(f"{ONE} --output mask.nii.gz --input", path)
    seed, low, high = re.search(r"--seed (\S+) --range (\S+):(\S+)", summary.output).groups()
    source, mask = nibabel.load(path), nibabel.load("mask.nii.gz")
    values = source.get_fdata().reshape(*source.shape[:3], -1)[..., 0]
    expected = region(
        (values >= float(low)) & (values <= float(high)), tuple(map(int, seed.split(",")))
    )
    assert np.array_equal(mask.get_fdata(), expected)
    assert np.array_equal(mask.affine, source.affine)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("dtype", ["<i2", ">i2", ">f4"])
def test_the_mask_overlays_a_scaled_series(noise, kind, dtype):
    """Integers are stored with a slope and an intercept, and floats hold a NaN."""
    series = np.stack([noise, 99 - noise], axis=-1) * 0.37 - 11
    if dtype.endswith("f4"):
        series[18, 10, 9, 0] = np.nan
    header = kind.header_class(endianness=dtype[0])
    header.set_data_dtype(dtype)
    nibabel.save(kind(series, np.diag([2, -3, 4, 1]), header), "series.nii")
    assert nibabel.load("series.nii").get_data_dtype() == dtype
    assert_the_mask_overlays("series.nii")


@needs_corpus
@pytest.mark.parametrize(
    "name", ["anatomical.nii", "example_nifti2.nii.gz", "minimal.img", "functional.nii"]
)
def test_the_mask_overlays_other_programs_volumes(name):
    assert_the_mask_overlays(CORPUS / "volumes" / name)


@pytest.mark.parametrize(
    "name, dtype, kind",
    [
        ("scan.nii", "int8", nibabel.Nifti1Image),
        ("scan.nii.gz", "uint32", nibabel.Nifti2Image),
        ("scan.hdr.gz", "int64", nibabel.Nifti1Pair),
        ("scan.img", "uint64", nibabel.Nifti2Pair),
        ("scan.hdr", "int32", nibabel.AnalyzeImage),
    ],
)
def test_containers_and_types(noise, name, dtype, kind):
    save(name, noise.astype(dtype), kind)
    summary = run(f"{ONE} --input {name} --seed 5,6,7 --range 10:50 --criterion range,mean")
    sums = ndimage.convolve(noise, np.ones((3, 3, 3), int), mode="nearest")
    for criterion, values in [("range", noise), ("mean", sums / 27)]:
        assert (
            summary.value("voxels", criterion=criterion)
            == region((values >= 10) & (values <= 50), (5, 6, 7)).sum()
        )


def test_long_doubles(noise):
    header = bytearray(save("scan.nii", noise.astype("uint8")).read_bytes()[:352])
    struct.pack_into("<hh", header, 70, 1536, 128)
    Path("scan.nii").write_bytes(header + (noise - 50).astype(np.longdouble).tobytes("F"))
    summary = run(f"{ONE} --input scan.nii --seed 5,6,7 --range -40:0")
    assert summary.value("voxels") == region((noise >= 10) & (noise <= 50), (5, 6, 7)).sum()


def test_stealing_lowers_the_imbalance_of_body_b():
    line = "srg --input B --size 256x256x256 --block 8 --layout 16-srp --queues cluster,cache"
    summary = run(f"{line} --placement clustered,clustered-stealing", repetitions=3)
    for queues in ["cluster", "cache"]:
        alone, stealing = summary.values("imbalance", queues=queues)
        assert 1 <= alone < 1.4
        assert stealing < alone / 2
    assert summary.values("items_cluster_3", placement="clustered") == [0, 0]
    assert min(summary.values("steals", placement="clustered-stealing")) > 0
    assert "items by cluster" in summary.output


def test_the_paper_preset_prints_the_thesis_tables():
    output = run("blur srg --preset paper --size 1MiB").output
    assert "One SDRAM Clustered SDRAM All SDRAM Non-optimal blurring" in output
    assert "Input image A Input image B Input image C One SDRAM, Waterfall" in output
    assert "the thesis, in million cycles 37.48 12.80 (2.93x) 17.85 (2.10x) Optimal" in output
    assert "million cycles 18.98 (1.18x) 32.09 (0.77x) 17.26 (1.25x) 4 SDRAM, Work" in output
    assert "assumed for the thesis" in output


def test_a_value_applies_to_the_benchmarks_that_know_it():
    summary = run("blur srg --input C --size 64KiB --kernel naive,scalar --placement one-bank")
    assert {(row["benchmark"], row["kernel"]) for row in summary.all} == {
        ("blur", "naive"),
        ("srg", "scalar"),
    }


def test_bad_input(noise):
    whole = save("scan.nii", noise.astype("int16")).read_bytes()
    Path("cut.nii").write_bytes(whole[:-1])
    Path("cut.nii.gz").write_bytes(gzip.compress(whole)[:-20])
    Path("flat.nii").write_bytes(whole[:42] + struct.pack("<h", -5) + whole[44:])
    Path("vast.nii").write_bytes(whole[:42] + struct.pack("<3h", *[32767] * 3) + whole[48:])
    Path("IM0001").write_bytes(bytes(128) + b"DICM" + bytes(500))
    Path("lone.img").write_bytes(whole)
    for line, message in [
        ("scan.nii --seed 37,0,0", "outside the 37x21x19 volume"),
        ("scan.nii --seed -1,0,0", "outside the volume"),
        ("scan.nii --seed 1,2", "X,Y,Z"),
        ("scan.nii --range 9:3", "reversed"),
        ("scan.nii --range 200:300", "no voxel"),
        ("scan.nii --seed 5,6,7 --range 0:44", "has the value 45,"),
        ("scan.nii --output mask.png", ".nii.gz"),
        ("scan.nii --block 65", "from 1 to 64"),
        ("cut.nii", "truncated"),
        ("cut.nii.gz", "truncated"),
        ("flat.nii", "impossible dimensions"),
        ("vast.nii", "header claims"),
        ("IM0001", "dcm2niix"),
        (".", "dcm2niix"),
        ("lone.img", "lone.hdr is missing"),
        ("A --size 90000x90000x90", "does not fit"),
    ]:
        assert message in refusal("run", "srg", "--input", *line.split())
    assert not Path("runs").exists()
