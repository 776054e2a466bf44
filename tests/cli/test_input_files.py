"""Files as NumPy, h5py, SciPy and matplotlib write them give the values that were saved."""

import gzip
import re
import zipfile

import h5py
import matplotlib.image
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat, wavfile

SHAPE = (40, 48)
VALUES = np.random.default_rng(1).integers(1, 120, SHAPE)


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


def save_mat_73(path, **arrays):
    """As MATLAB does: HDF5 behind a header, with each array's axes in reverse."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in arrays.items():
            is_text = isinstance(value, str)
            array = np.atleast_2d([ord(letter) for letter in value] if is_text else value)
            file[name] = array.T
            file[name].attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM")


ARCHIVES = {
    "v4.mat": lambda path, **arrays: savemat(path, arrays, format="4"),
    "v5.mat": lambda path, **arrays: savemat(path, arrays),
    "v7.mat": lambda path, **arrays: savemat(path, arrays, do_compression=True),
    "v73.mat": save_mat_73,
    "plain.npz": np.savez,
    "packed.npz": np.savez_compressed,
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_files_of_named_arrays(read_map, tmp_path, name):
    save, path = ARCHIVES[name], tmp_path / name
    save(path, dx=10.0, x=np.arange(48.0), title="a model", vel=VALUES / 7)
    np.testing.assert_array_equal(read_map(name), VALUES / 7)
    save(path, rho=VALUES.astype("i2"), turned=np.asfortranarray(VALUES.T, "f4"), z=VALUES * 1j)
    np.testing.assert_array_equal(read_map(name, 'dataset = "rho"'), VALUES)
    fastest = "x" if name.endswith("mat") else "y"
    found = read_map(name, f'dataset = "turned"; fastest = "{fastest}"')
    np.testing.assert_array_equal(found, VALUES)
    assert "rho, turned" in read_map(name, status=2)
    assert "rho, turned" in read_map(name, 'dataset = "vp"', status=2)
    assert re.search("complex|real numbers", read_map(name, 'dataset = "z"', status=2))


@pytest.mark.parametrize("name", ARCHIVES)
def test_files_of_named_arrays_that_are_cut_short(read_map, tmp_path, name):
    ARCHIVES[name](tmp_path / name, vel=VALUES / 7)
    whole = (tmp_path / name).read_bytes()
    for size in (10, len(whole) // 2, len(whole) - 40):
        (tmp_path / name).write_bytes(whole[:size])
        assert "truncated" in read_map(name, status=2)


@pytest.mark.parametrize("name", ["v7.mat", "plain.npz", "packed.npz"])
def test_damage_that_a_checksum_shows_is_refused(read_map, tmp_path, name):
    ARCHIVES[name](tmp_path / name, vel=np.random.default_rng(2).uniform(size=SHAPE))
    data = bytearray((tmp_path / name).read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / name).write_bytes(data)
    assert "corrupt" in read_map(name, status=2)


def test_a_matlab_array_with_fewer_values_than_its_shape_is_refused(read_map, tmp_path):
    savemat(tmp_path / "m.mat", {"p": VALUES})
    content = (tmp_path / "m.mat").read_bytes()
    shape, larger = np.int32(VALUES.shape).tobytes(), np.int32([400, 480]).tobytes()
    (tmp_path / "m.mat").write_bytes(content.replace(shape, larger, 1))
    assert "p has too few values" in read_map("m.mat", status=2)


def test_a_field_of_a_matlab_struct(read_map, tmp_path):
    savemat(tmp_path / "m.mat", {"medium": {"alpha": 0.75, "sound_speed": VALUES / 7}})
    np.testing.assert_array_equal(read_map("m.mat"), VALUES / 7)
    np.testing.assert_array_equal(read_map("m.mat", 'dataset = "medium/sound_speed"'), VALUES / 7)


@pytest.mark.parametrize(("name", "delimiter"), [("m.txt", " "), ("m.csv", ","), ("m.tsv", "\t")])
def test_a_matrix_in_text(read_map, tmp_path, name, delimiter):
    np.savetxt(tmp_path / name, VALUES / 7, delimiter=delimiter, header="speed, in m/s")
    np.testing.assert_array_equal(read_map(name), VALUES / 7)
    np.testing.assert_array_equal(read_map(name, 'fastest = "y"'), VALUES.T / 7)


def test_text_that_is_no_matrix(read_map, tmp_path):
    np.savetxt(tmp_path / "m.csv", VALUES[:, :3], delimiter=",", header="x,z,vp", comments="")
    assert "no header" in read_map("m.csv", status=2)
    np.savetxt(tmp_path / "m.csv", np.r_[[np.arange(48)], VALUES], delimiter=",")
    assert "first row goes in equal steps" in read_map("m.csv", status=2)
    np.savetxt(tmp_path / "m.csv", np.c_[np.arange(1, 41), VALUES], delimiter=",")
    assert "first column goes in equal steps" in read_map("m.csv", status=2)
    np.savetxt(tmp_path / "m.csv", np.c_[-5 - 10 * np.arange(40), VALUES], delimiter=",")
    assert "first column goes in equal steps" in read_map("m.csv", status=2)
    np.savetxt(tmp_path / "m.txt", VALUES[:, :3], header="x z vp")
    assert "no header" in read_map("m.txt", status=2)
    np.savetxt(tmp_path / "m.dat", VALUES)
    assert 'set format = "text"' in read_map("m.dat", status=2)
    np.testing.assert_array_equal(read_map("m.dat", 'format = "text"'), VALUES)


def test_a_gradient_in_text_is_not_taken_for_labels(read_map, tmp_path):
    speed = np.outer(1 + np.arange(40) / 64, 1500 + 10 * np.arange(48))
    np.savetxt(tmp_path / "m.txt", speed)
    np.testing.assert_array_equal(read_map("m.txt"), speed)


def test_text_of_the_grids_size_is_not_taken_for_raw(wavesim, config, tmp_path):
    np.savetxt(tmp_path / "m.dat", np.full(SHAPE, 343), fmt="%d")
    path = config(medium='{ speed = { file = "m.dat"; fastest = "x"; }; }')
    assert 'set format = "text"' in wavesim("check", path, status=2).stderr


def save_picture(path):
    Image.fromarray(VALUES.astype("u1")).save(path)


def save_archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")


@pytest.mark.parametrize(
    ("name", "save", "cause", "cause_without_ending"),
    [
        ("m.tif", save_picture, "TIFF", "TIFF"),
        ("m.bmp", save_picture, "BMP", "BMP"),
        ("m.xlsx", save_archive, "spreadsheet", "ZIP"),
        ("m.npy.gz", lambda path: path.write_bytes(gzip.compress(b"1 2")), "gzip", "gzip"),
        ("m.lzf", lambda path: path.write_bytes(b"ZV\0\0\4" + bytes(4)), "lzf", "lzf"),
    ],
)
def test_what_is_not_read_is_named(read_map, tmp_path, name, save, cause, cause_without_ending):
    save(tmp_path / name)
    assert cause in read_map(name, status=2)
    assert cause in read_map(name, 'fastest = "x"', status=2)
    (tmp_path / name).rename(tmp_path / "model")
    assert cause_without_ending in read_map("model", status=2)


def test_a_wavelet_that_starts_before_zero_plays_from_its_delay(wavesim, config, tmp_path):
    times = np.arange(200) / 1000
    samples = np.exp(-(((times - 0.1) / 0.02) ** 2))
    source = '( { x = 200; y = 150; wavelet = "file"; file = "w.txt"; delay = 0.01; } )'
    np.savetxt(tmp_path / "w.txt", np.c_[times, samples])
    expected = wavesim.json("run", config(sources=source))["checksum"]
    assert wavesim.json("check", "sim.cfg")["notes"] == []
    np.savetxt(tmp_path / "w.txt", np.c_[times - 0.1, samples])
    assert wavesim.json("run", "sim.cfg", "--force")["checksum"] == expected
    assert (
        "-0.1 s. Its first sample plays at the source's delay" in wavesim("check", "sim.cfg").stdout
    )


POINTS = np.array([[120, 100.5], [130, 20], [300.25, 0.125]])
STATIONS = "S0001 AA 120.0 100.5 0.0 0.0\nS2\tAA\t1.3d2\t20\t0\t0\n\nLAST II 300.25 .125 0 0\n"


@pytest.mark.parametrize(
    ("name", "settings", "save"),
    [
        ("r.npy", "", lambda path: np.save(path, POINTS)),
        ("r.npy", "", lambda path: np.save(path, np.asfortranarray(POINTS, "f4"))),
        ("STATIONS", "", lambda path: path.write_text(STATIONS)),
        ("line.txt", 'format = "stations";', lambda path: path.write_text(STATIONS)),
    ],
)
def test_positions_in_other_formats(wavesim, config, tmp_path, name, settings, save):
    save(tmp_path / name)
    wavesim("run", config(receivers=f'( {{ file = "{name}"; {settings} }} )'))
    with h5py.File(tmp_path / "sim.h5") as result:
        np.testing.assert_array_equal(np.c_[result["receiver_x"], result["receiver_y"]], POINTS)
    assert ("z is taken as y" in wavesim("check", "sim.cfg").stdout) == (name != "r.npy")


def test_positions_of_another_shape_are_refused(wavesim, config, tmp_path):
    np.save(tmp_path / "r.npy", POINTS.T)
    (tmp_path / "STATIONS").write_text(STATIONS + "S4 AA 1 2\n")
    for name, cause in (("r.npy", "[count, 2]"), ("STATIONS", "STATIONS:5: is not a station")):
        path = config(receivers=f'( {{ file = "{name}"; }} )')
        assert cause in wavesim("check", path, status=2).stderr
