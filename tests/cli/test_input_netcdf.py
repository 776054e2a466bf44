"""A file's named axes, its coordinates and its marks for missing values are honoured."""

import h5py
import numpy as np
import pytest
from scipy.io import netcdf_file

VALUES = np.random.default_rng(1).integers(1, 120, (40, 48)).astype(float)
X, Z = 10.0 * np.arange(48), 10.0 * np.arange(40)


@pytest.fixture(params=["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"])
def save(request, tmp_path):
    """Writes m.nc. Each axis is a name, then any coordinates, then any attributes of those."""
    netcdf = pytest.importorskip("netCDF4")

    def write(values, *axes, **attributes):
        with netcdf.Dataset(tmp_path / "m.nc", "w", format=request.param) as file:
            file.history = "made for a test"
            for (name, *more), length in zip(axes, values.shape, strict=True):
                file.createDimension(name, length)
                if more:
                    file.createVariable(name, "f4", name)[:] = more[0]
                    file[name].setncatts(more[1] if more[1:] else {})
            fill = attributes.pop("_FillValue", None)
            names = [axis[0] for axis in axes]
            variable = file.createVariable("vp", values.dtype, names, fill_value=fill)
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[: attributes.get("rows_written")] = values[: attributes.get("rows_written")]
        return "m.nc"

    return write


LAYOUTS = {
    "plain": (VALUES, ("z", Z), ("x", X)),
    "turned": (VALUES.T, ("x", X), ("z", Z)),
    "names alone": (VALUES.T, ("nx",), ("nz",)),
    "one name known": (VALUES.T, ("a",), ("Depth",)),
    "no name known": (VALUES, ("dim_0",), ("dim_1",)),
    "a section along y": (VALUES.T, ("y", X), ("z", Z)),
    "by attributes": (VALUES.T, ("a", X, {"axis": "X"}), ("b", Z, {"axis": "Z"})),
    "with a time": (VALUES.T[None], ("time", [5]), ("x", X), ("z", Z)),
    "depths descend": (VALUES[::-1], ("depth", Z[::-1]), ("x", X)),
    "all descend": (VALUES.T[::-1, ::-1], ("x", X[::-1] - 200), ("y", Z[::-1] - 100)),
    "heights descend": (VALUES, ("elevation", 100 - Z), ("x", X)),
    "positive up": (VALUES[::-1], ("z", Z, {"positive": "up"}), ("x", X)),
    "negative z": (VALUES, ("z", -Z), ("x", X)),
    "negative depths": (VALUES, ("depth", Z - 390), ("x", X)),
    "standard names": (
        VALUES.T[:, ::-1],
        ("a", X, {"standard_name": "projection_x_coordinate"}),
        ("z", Z, {"standard_name": "altitude"}),
    ),
    "a unit in the name": (VALUES, ("z_mm", Z * 1e3), ("x", np.arange(48), {"units": "index"})),
    "in kilometres": (VALUES, ("z", Z / 1e3, {"units": "km"}), ("x", X + 5e6, {"units": "meters"})),
    "indices": (VALUES.T, ("x", np.arange(48)), ("z", np.arange(40))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_map_lies_as_its_axes_say(read_map, save, layout):
    np.testing.assert_array_equal(read_map(save(*LAYOUTS[layout])), VALUES)


def test_each_rank_reads_its_own_rows_of_a_turned_map(read_map, save, ranks):
    found = read_map(save(*LAYOUTS["all descend"]), command=ranks(3))
    np.testing.assert_array_equal(found, VALUES)


@pytest.mark.parametrize("axes", [("nx", "nz"), ("i", "j")])
def test_coordinates_need_not_have_their_axes_names(read_map, save, tmp_path, axes):
    netcdf = pytest.importorskip("netCDF4")
    name = save(VALUES.T[:, ::-1], axes[:1], axes[1:])
    with netcdf.Dataset(tmp_path / name, "a") as file:
        file.createVariable("depth", "f4", axes[0])[:] = X**0.5  # of the sea
        file.createVariable("x", "f4", axes[0])[:] = X
        file.createVariable("z", "f4", axes[1])[:] = Z[::-1]
    np.testing.assert_array_equal(read_map(name), VALUES)


def test_a_scale_may_have_a_name_of_its_own(read_map, tmp_path):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["vp"] = VALUES.T
        for axis, (name, coordinates) in enumerate((("x", X), ("z", Z))):
            file.create_dataset(f"c{axis}", data=coordinates).make_scale(name)
            file["vp"].dims[axis].attach_scale(file[f"c{axis}"])
    np.testing.assert_array_equal(read_map("m.h5"), VALUES)


def test_classic_netcdf_under_another_extension_is_named(read_map, tmp_path):
    with netcdf_file(tmp_path / "m.grd", "w") as file:
        file.createDimension("x", 48)
    assert 'set format = "netcdf"' in read_map("m.grd", 'dataset = "vp"', status=2)


def test_plain_hdf5_may_label_its_axes_and_a_setting_overrules_them(read_map, tmp_path):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["vp"] = VALUES.T
        file["vp"].dims[0].label, file["vp"].dims[1].label = "x", "depth (m)"
    np.testing.assert_array_equal(read_map("m.h5"), VALUES)
    np.testing.assert_array_equal(read_map("m.h5", 'fastest = "x"'), VALUES.T)


@pytest.mark.parametrize(
    ("z", "cause"),
    [
        (("z", 2 * Z), '"z" has a spacing of 20, and the grid has dy = 10 m'),
        (("z", Z * 40 / 39), '"z" has a spacing of 10.256'),
        (("z", Z, {"units": "ft"}), "spacing of 10 ft"),
        (("z_mm", Z), "spacing of 10 mm"),
        (("z", Z**2 / 390), "not evenly spaced"),
        (("twt", Z, {"units": "ms"}), '"twt" is in ms'),
    ],
)
def test_coordinates_must_have_the_grids_spacing(read_map, save, z, cause):
    name = save(VALUES, z, ("x", X))
    assert cause in read_map(name, status=2)
    np.testing.assert_array_equal(read_map(name, "check_spacing = false"), VALUES)


def test_axes_that_could_mean_two_things_are_refused(read_map, save):
    for z in (("z", 100 - Z), ("z", Z - 390), ("y", Z - 390), ("height", np.arange(40))):
        assert "heights or depths" in read_map(save(VALUES, z, ("x", X)), status=2)
    assert "set fastest" in read_map(save(VALUES, ("offset",), ("x",)), status=2)


AXES = ("z",), ("x",)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i4"])
def test_values_that_were_never_written_are_missing(read_map, save, dtype):
    message = read_map(save(VALUES.astype(dtype), *AXES, rows_written=39), status=2)
    assert "node (0, 39)" in message
    assert "missing" in message


@pytest.mark.parametrize(("dtype", "step"), [("u1", 2), ("u2", 500)])
def test_unsigned_values_in_a_signed_type(read_map, save, dtype, step):
    stored = (VALUES * step).astype(dtype).view(dtype.replace("u", "i"))
    assert stored.min() < 0
    name = save(stored, *AXES, _Unsigned="true", scale_factor=0.5, _FillValue=-1)
    np.testing.assert_array_equal(read_map(name), VALUES * step / 2)
    stored[3, 5] = -1
    assert "node (5, 3)" in read_map(save(stored, *AXES, _Unsigned="true", _FillValue=-1), status=2)


@pytest.mark.parametrize(
    ("dtype", "bad", "attributes"),
    [
        ("f4", 500, {"valid_range": np.float32([0, 200])}),
        ("f4", -1, {"valid_min": np.float32(0)}),
        ("i2", 500, {"valid_max": np.int16(200), "scale_factor": 0.25}),
        ("i2", 500, {"valid_range": [0.0, 50.0], "scale_factor": 0.25}),
        ("f4", -999.9, {"missing_value": [-888.0, -999.9]}),
    ],
)
def test_values_that_the_file_calls_invalid(read_map, save, dtype, bad, attributes):
    stored = VALUES.astype(dtype)
    expected = VALUES * attributes.get("scale_factor", 1)
    np.testing.assert_array_equal(read_map(save(stored, *AXES, **attributes)), expected)
    stored[3, 5] = bad
    assert "node (5, 3)" in read_map(save(stored, *AXES, **attributes), status=2)


def test_plain_hdf5_has_no_default_fill_among_whole_numbers(read_map, tmp_path):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["mask"] = np.full(VALUES.shape, 65535, "u2")
    assert (read_map("m.h5") == 65535).all()


def test_a_file_that_lacks_its_last_value_is_refused(read_map, save, tmp_path):
    path = tmp_path / save(*LAYOUTS["in kilometres"], units="m/s")
    path.write_bytes(path.read_bytes()[:-4])
    assert "truncated" in read_map("m.nc", status=2)
