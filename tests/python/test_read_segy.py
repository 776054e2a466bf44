"""wavesim.read_segy."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from segy_lines import SAMPLES, SHOTS, line, positions, write

import wavesim
from wavesim import read_segy

UTM = (412345.67, 6123456.78)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "línea 1.sgy"


def assert_has_samples(gathers, traces):
    expected = traces["samples"][gathers.trace_index] * gathers.live[..., None]
    assert_array_equal(gathers.traces, expected.swapaxes(1, 2))


@pytest.mark.parametrize(("name", "order"), [("a.sgy", ">"), ("a.SEGY", "<"), ("a.su", "<")])
def test_unsorted_traces_become_padded_gathers(tmp_path, name, order):
    traces = np.random.default_rng(3).permutation(line())
    gathers = read_segy(write(tmp_path / name, traces, order))
    sources, receivers = positions()
    assert_array_equal(gathers.sources, sources)
    assert_array_equal(gathers.receivers, receivers)
    assert_has_samples(gathers, traces)
    assert gathers.traces.dtype == np.float32 and (gathers.dt, gathers.start) == (0.004, 0)
    assert gathers.records.tolist() == [101, 102, 103]
    assert_array_equal(gathers.trace_index < 0, ~gathers.live)
    assert repr(gathers) == "<ShotGathers shots=3, receivers=4, samples=6, dt=0.004>"


@pytest.mark.parametrize("seed", range(24))
def test_a_line_may_run_in_any_direction(path, seed):
    random = np.random.default_rng(seed)
    shots = [
        (x, x + random.uniform(-900, 900, random.integers(1, 7)))
        for x in random.uniform(0, 5000, 5)
    ]
    azimuth, feet = 15 * seed + 7, seed % 2
    traces = random.permutation(line(shots, UTM, azimuth))
    write(path, traces, feet=feet)
    unit = 0.3048 if feet else 1
    sources, receivers = (unit * points for points in positions(shots))
    direction = np.array([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))])

    given = read_segy(path, line=unit * (UTM + np.outer([0, 1], direction)))
    assert_allclose(given.sources, sources, atol=0.01)
    assert_allclose(given.receivers, receivers, atol=0.01)
    assert_has_samples(given, traces)

    sign = np.sign(direction[abs(direction).argmax()])
    expected = sign * np.concatenate([sources, receivers], axis=1)[..., 0]
    fitted = read_segy(path)
    found = np.concatenate([fitted.sources, fitted.receivers], axis=1)[..., 0]
    assert_allclose(found, expected - np.nanmin(expected), atol=0.02)
    assert np.nanmin(found) == 0
    assert_array_equal(read_segy(path, line=fitted.line).receivers, fitted.receivers)
    some = read_segy(path, records=(102, 105), every=2)
    assert_array_equal(some.sources, fitted.sources[[1, 3]])


@pytest.mark.parametrize(("azimuth", "axis"), [(90, 0), (0, 1)])
@pytest.mark.parametrize("per_metre", [0.1, 1, 100])
def test_a_line_along_an_axis_keeps_its_coordinate(path, azimuth, axis, per_metre):
    start = (412340, 6123450)
    traces = line(start=start, azimuth=azimuth, per_metre=per_metre)
    traces["scalco"] *= per_metre != 1  # 0 stands for 1
    gathers = read_segy(write(path, traces))
    assert_array_equal(gathers.receivers, positions()[1] + [start[axis], 0])


def test_shots_without_numbers_are_told_apart_by_position(path):
    traces = line()[::-1].copy()
    traces["record"] = traces["channel"] = 0
    gathers = read_segy(write(path, traces))
    assert_array_equal(gathers.receivers, positions([(x, sorted(at)) for x, at in SHOTS])[1])
    assert_has_samples(gathers, traces)


def test_repeated_shots_stay_apart(path):
    assert read_segy(write(path, line(SHOTS[:1] * 3))).traces.shape == (3, SAMPLES, 4)


@pytest.mark.parametrize(("sdepth", "selev"), [(120, 0), (0, -120), (120, -120), (150, 30)])
def test_each_way_to_write_a_source_depth(path, sdepth, selev):
    traces = line()
    traces["sdepth"], traces["selev"] = sdepth, selev
    assert_array_equal(read_segy(write(path, traces)).sources, positions()[0])


def test_dead_auxiliary_and_geophone_traces(path):
    traces = line(start=UTM, azimuth=40)
    whole = read_segy(write(path, traces))
    others = traces[[0, 0, 5]]
    others["code"], others["gx"], others["units"] = [4, 12, 6], [0, others["gx"][1], 0], [3, 1, 0]
    traces["code"] = [11, 2, 11, 11, 11, 11, 3, 11, 11]
    traces["samples"][1] = np.nan
    for name in "sx", "sy", "gx", "gy":
        traces[name][6] = 0
    traces["sdepth"][1] = 0
    write(path, np.concatenate([traces, others], dtype=traces.dtype))
    gathers = read_segy(path, line=whole.line)
    live = np.array([[1, 0, 1, 1], [1, 1, 0, 0], [0, 1, 1, 0]], bool)
    assert_array_equal(gathers.receivers, np.where(live[..., None], whole.receivers, np.nan))
    assert_array_equal(gathers.traces, whole.traces * live[:, None])
    assert_array_equal(gathers.trace_index, whole.trace_index)


def test_blank_and_stray_headers_do_not_bend_the_line(path):
    traces = line(start=UTM)
    traces["offset"] = (traces["gx"] - traces["sx"]) // 100
    whole = read_segy(write(path, traces))
    traces["code"][1], traces["scalco"][1] = 2, 0
    blank = np.zeros(1, traces.dtype)
    blank["record"], blank["code"] = 101, -1
    gathers = read_segy(write(path, np.concatenate([traces, blank], dtype=traces.dtype)))
    assert gathers.live.sum() == 8
    assert_array_equal(gathers.sources, whole.sources)
    assert_array_equal(gathers.receivers[gathers.live], whole.receivers[gathers.live])
    blank["code"] = 0
    with pytest.raises(ValueError, match="trace 9, of record 101, has no source coordinates"):
        read_segy(write(path, np.concatenate([traces, blank], dtype=traces.dtype)))


def test_traces_that_start_at_different_times_share_one_axis(path):
    traces = line()
    traces["delay"], traces["time_scalar"] = [-40] * 4 + [80] * 5, -10
    gathers = read_segy(write(path, traces))
    assert gathers.start == -0.004 and gathers.traces.shape[1] == SAMPLES + 3
    assert gathers.traces[0, :, 0].tolist() == [*traces["samples"][0], 0, 0, 0]
    assert gathers.traces[1, :, 0].tolist() == [0, 0, 0, *traces["samples"][4]]
    traces["delay"][8] = 90
    with pytest.raises(wavesim.InputError, match=r"trace 8 starts at 0\.009 s"):
        read_segy(write(path, traces))


def test_samples_of_other_formats(path):
    traces = line()
    traces["samples"] = np.array(2**24 + 1, "i4").view("f4")
    gathers = read_segy(write(path, traces, sample_code=2))
    assert gathers.traces.dtype == np.float64 and gathers.traces.max() == 2**24 + 1
    traces["samples"] = np.random.default_rng(0).normal(size=traces["samples"].shape) * 100
    with pytest.raises(wavesim.InputError, match="says IBM floats, but they look like IEEE"):
        read_segy(write(path, traces, sample_code=1))
    assert_has_samples(read_segy(path, sample_format="ieee"), traces)


@pytest.mark.parametrize(
    ("field", "value", "options", "message"),
    [
        ("units", 3, {}, "línea 1.sgy: trace 0 has coordinates in degrees"),
        ("interval", 0, {}, "no sample interval"),
        ("samples", np.inf, {}, "trace 0 has samples that are not finite"),
        ("code", 1, {"records": 101}, r"records: must be \(first, last\)"),
        ("code", 1, {"line": [[0, 0], [1]]}, "line: must be two points"),
        ("code", 1, {"source_depth": np.nan}, "source_depth: must be a number"),
        ("code", 1, {"every": 0}, "every: must be at least 1"),
        ("code", 1, {"format": "su"}, "not SU"),
    ],
)
def test_bad_input_is_explained(path, field, value, options, message):
    traces = line()
    traces[field] = value
    with pytest.raises(wavesim.InputError, match=message):
        read_segy(write(path, traces), **options)


def test_a_missing_file_and_a_crooked_line(path):
    with pytest.raises(wavesim.InputError, match="No such file"):
        read_segy(path)
    traces = line()
    traces["gy"][0] = 3000
    with pytest.warns(wavesim.AccuracyWarning, match="shortens offsets"):
        read_segy(write(path, traces))


@pytest.mark.filterwarnings("error")
def test_python_and_a_config_agree(path, tmp_path):
    traces = line(start=UTM, azimuth=200)
    traces["code"][1] = 2
    write(path, traces)
    wavelet = wavesim.ricker(10, 120, 0.004)
    np.save(tmp_path / "wavelet.npy", wavelet)
    (tmp_path / "a.cfg").write_text(
        f"""grid = {{ nx = 32; ny = 20; dx = 10; }};
        time = {{ duration = 0.476; }};
        medium = {{ speed = 1500; }};
        sources = ( {{ wavelet = "file"; file = "wavelet.npy"; rate = 250; }} );
        shots = {{ file = "{path.name}"; }};
        output = {{ trace_interval = 0.004; }};""",
        encoding="utf-8",
    )
    wavesim.run(tmp_path / "a.cfg", output=tmp_path / "a.h5", progress=False, threads=1)
    gathers = read_segy(path)
    survey = wavesim.Survey(gathers.sources, gathers.receivers, wavelet, gathers.dt)
    computed = wavesim.forward(wavesim.Acoustic(np.full((20, 32), 1500, "f4"), 10.0), survey)
    with h5py.File(tmp_path / "a.h5") as result:
        assert_array_equal(result["source_x"], gathers.sources[..., 0])
        assert_array_equal(result["receiver_live"], gathers.live)
        assert_array_equal(result["traces"], computed)
    assert_array_equal(computed.any(axis=1), gathers.live)
