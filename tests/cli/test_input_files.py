"""Files as NumPy, h5py, SciPy and matplotlib write them give the values that were saved."""

import h5py
import matplotlib.image
import numpy as np
import pytest
from scipy.io import netcdf_file, wavfile

SHAPE = (40, 48)
VALUES = np.random.default_rng(1).integers(1, 120, SHAPE)


@pytest.fixture
def read_map(wavesim, config, tmp_path):
    """The map as the solver sees it: the initial field of a run that is not told the shape."""

    def read(name, settings="", status=0):
        path = config(
            grid="{ dx = 10; }",
            time="{ steps = 1; }",
            scheme='{ precision = "float64"; }',
            boundary='{ all = "rigid"; }',
            initial=f'{{ pressure = {{ file = "{name}"; {settings} }}; }}',
            output="{ snapshot_every = 1; }",
            sources=None,
        )
        done = wavesim("run", path, "--force", "--backend", "reference", status=status)
        if status != 0:
            return done.stderr
        with h5py.File(tmp_path / "sim.h5") as result:
            return result["snapshots"][0]

    return read


@pytest.mark.parametrize(
    ("dtype", "order"),
    list(zip(["<f2", ">f4", "<f8", "g", "i1", ">i2", "<i4", ">u8", "?"], "CFFCFCFCF", strict=True)),
)
def test_npy_of_each_type(read_map, tmp_path, dtype, order):
    signed = VALUES if np.dtype(dtype).kind == "u" else VALUES - 60
    saved = (signed / 7 if np.dtype(dtype).kind == "f" else signed).astype(dtype, order=order)
    np.save(tmp_path / "modèle 1.npy", saved)
    np.testing.assert_array_equal(read_map("modèle 1.npy"), saved.astype(float))


def test_npy_that_is_no_map(read_map, tmp_path):
    np.save(tmp_path / "complex.npy", VALUES * 1j)
    np.save(tmp_path / "cube.npy", np.stack([VALUES, VALUES]))
    assert "not real numbers" in read_map("complex.npy", status=2)
    assert "3-dimensional" in read_map("cube.npy", status=2)


def test_hdf5_datasets(read_map, tmp_path):
    with h5py.File(tmp_path / "m.h5", "w", libver=("v110", "v110")) as file:
        file.create_dataset("a/deep", data=(VALUES.T / 7).astype(">f8"), compression="gzip")
        file.create_dataset("lzf", data=VALUES, compression="lzf")
        file["mask"] = VALUES[None] > 60
    np.testing.assert_array_equal(read_map("m.h5", 'dataset = "a/deep"; fastest = "y"'), VALUES / 7)
    np.testing.assert_array_equal(read_map("m.h5", 'dataset = "/mask"'), VALUES > 60)
    assert "a/deep, lzf, mask" in read_map("m.h5", status=2)
    assert "a/deep, lzf, mask" in read_map("m.h5", 'dataset = "vp"', status=2)
    assert "lzf" in read_map("m.h5", 'dataset = "lzf"', status=2)


def test_a_dataset_of_a_newer_hdf5_is_not_passed_over(read_map, tmp_path):
    path = tmp_path / "m.h5"
    with h5py.File(path, "w", libver="earliest") as file:
        file["mask"] = VALUES > 60
        address = file.create_dataset("vp", data=VALUES).id.get_offset().to_bytes(8, "little")
    # The layout message holds its version, its class and the address of the values.
    path.write_bytes(path.read_bytes().replace(b"\3\1" + address, b"\77\1" + address))
    assert "mask, vp" in read_map("m.h5", status=2)
    assert "newer HDF5" in read_map("m.h5", 'dataset = "vp"', status=2)


def test_netcdf_packing_and_missing_values(read_map, tmp_path):
    with h5py.File(tmp_path / "m.nc", "w") as file:
        file["x"] = np.arange(SHAPE[1])
        file["vp"] = VALUES.astype("i2")
        file["vp"].attrs.update(scale_factor=[0.5], add_offset=[1500.0], _FillValue=[-1])
    np.testing.assert_array_equal(read_map("m.nc"), VALUES * 0.5 + 1500)
    with h5py.File(tmp_path / "m.nc", "r+") as file:
        file["vp"][3, 5] = -1
    assert "nan" in read_map("m.nc", status=2).lower()
    netcdf_file(tmp_path / "old.nc", "w").close()
    assert "nccopy" in read_map("old.nc", status=2)


def test_png_is_one_where_dark_and_opaque(read_map, tmp_path):
    picture = np.zeros((*SHAPE, 4), np.uint8)
    picture[..., :3] = np.where(VALUES > 60, 30, 240)[..., None]
    picture[5:, :, 3] = 255
    matplotlib.image.imsave(tmp_path / "m.png", picture)
    np.testing.assert_array_equal(read_map("m.png"), (VALUES > 60) & (picture[..., 3] > 0))
    picture[..., :3] = (VALUES > 60)[..., None]
    picture[..., 3] = 255
    matplotlib.image.imsave(tmp_path / "m.png", picture)
    assert "black on white" in read_map("m.png", status=2)


@pytest.mark.parametrize("name", ["m.h5", "m.png"])
def test_truncated_files(read_map, tmp_path, name):
    matplotlib.image.imsave(tmp_path / "m.png", VALUES)
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["vp"] = VALUES
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    assert "truncated" in read_map(name, status=2)
    assert not (tmp_path / "sim.h5").exists()


def test_one_wavelet_in_every_format(wavesim, config, tmp_path):
    times = np.arange(400) / 2000
    pcm = (30000 * np.exp(-(((times - 0.1) / 0.02) ** 2))).astype(np.int16)
    samples = pcm / 32768
    np.save(tmp_path / "w.npy", samples.astype(np.float32))
    np.savetxt(tmp_path / "w.txt", np.c_[times, samples], header="time amplitude")
    wavfile.write(tmp_path / "w.wav", 2000, np.c_[pcm, pcm])
    (tmp_path / "r.csv").write_text("name;depth;x\r\nA;100,5;120\r\n")

    def traces(settings, receivers='{ file = "r.csv"; }'):
        source = f'( {{ x = 200; y = 150; wavelet = "file"; {settings} }} )'
        wavesim("run", config(sources=source, receivers=f"({receivers})"), "--force")
        with h5py.File(tmp_path / "sim.h5") as result:
            return result["traces"][:]

    expected = traces('file = "w.npy"; rate = 2000', "{ x = 120; y = 100.5; }")
    assert expected.any()
    np.testing.assert_array_equal(traces('file = "w.txt"'), expected)
    np.testing.assert_array_equal(traces('file = "w.wav"'), expected)


def test_samples_without_a_rate_need_a_given_dt(wavesim, config, tmp_path):
    np.savetxt(tmp_path / "w.txt", np.hanning(200))
    source = '( { x = 200; y = 150; wavelet = "file"; file = "w.txt"; } )'
    wavesim("check", config(sources=source))
    refusal = wavesim("check", config(sources=source, time="{ steps = 9; }"), status=2).stderr
    assert "sources[0].rate: is needed" in refusal
