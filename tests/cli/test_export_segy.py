"""SEG-Y as a processor needs it: CDPs, a round interval, the wavelet, and dead traces."""

import h5py
import numpy as np
import pytest
from test_export import assert_same_curves, read_csv, read_segy

segyio = pytest.importorskip("segyio")

SHORT = "{ dt = 1.0e-3; steps = 10; }"


@pytest.fixture
def export(wavesim, config, tmp_path):
    """Runs if given groups of a config, exports to a.sgy, and returns what `read_segy` does."""

    def go(*options, **groups):
        if groups:
            wavesim("run", config(**groups), "--backend", "cpu", "--force")
        go.report = wavesim.json("export", "sim.h5", "--output", "a.sgy", "--force", *options)
        return read_segy(tmp_path / "a.sgy")

    return go


def text_lines(path):
    with segyio.open(str(path), ignore_geometry=True) as file:
        text = bytes(file.text[0]).decode("ascii")
    return [text[start : start + 80] for start in range(0, 3200, 80)]


def metres(header, name):
    scalar = header("SourceGroupScalar")
    return header(name) * np.where(scalar < 0, -1 / scalar, scalar)


def line(origin=0.0, group=20.0, step=20.0, shots=8, channels=6):
    """A streamer behind its source."""
    last = origin + 30 + group * (channels - 1)
    return {
        "grid": f"{{ nx = 48; ny = 40; dx = 10.0; origin = [{origin}, -100.0]; }}",
        "time": SHORT,
        "sources": f"( {{ x = {last + 40}; y = -50.0; frequency = 15.0; }} )",
        "receivers": f"( {{ from = [{origin + 30}, 20.5]; to = [{last}, 20.5];"
        f" count = {channels}; }} )",
        "shots": f"{{ count = {shots}; source_step = [{step}, 0.0];"
        f" receiver_step = [{step}, 0.0]; }}",
    }


@pytest.mark.parametrize("origin", [0.0, -300.0, 6_512_345.25])
def test_a_line_sorts_into_cdp_gathers(export, tmp_path, origin):
    _, _, header = export(**line(origin))
    shot, channel = np.divmod(np.arange(48), 6)
    assert np.array_equal(header("CDP"), 1 + 2 * shot + channel)
    assert (export.report["bin"], export.report["fold"]) == (10, 3)
    assert metres(header, "SourceX") == pytest.approx(origin + 170 + 20 * shot, abs=1e-6)
    assert metres(header, "GroupX") == pytest.approx(origin + 30 + 20 * (shot + channel), abs=1e-6)
    assert metres(header, "CDP_X") == pytest.approx(origin + 90 + 10 * header("CDP"), abs=1e-6)
    assert set(header("SourceDepth") / -header("ElevationScalar")) == {-50}
    assert set(header("ReceiverGroupElevation") / -header("ElevationScalar")) == {-20.5}
    gather = header("CDP") == 10
    assert header("offset")[gather].tolist() == [-40, -80, -120]
    assert header("CDP_TRACE")[gather].tolist() == [1, 2, 3]
    with segyio.open(str(tmp_path / "a.sgy"), ignore_geometry=True) as file:
        assert file.bin[segyio.BinField.EnsembleFold] == 3


def test_a_part_has_the_cdps_of_the_whole(export):
    whole = export(**line())[2]("CDP").reshape(8, 6)
    assert np.array_equal(export("--shot", 5, "--receivers", "4,1")[2]("CDP"), whole[5, [4, 1]])


@pytest.mark.parametrize("seed", range(4))
def test_each_midpoint_lies_in_its_bin(export, seed):
    group, step, size = np.random.default_rng(seed).uniform(5, 25, 3)
    export(**line(1000.0, group, step))
    assert export.report["bin"] == pytest.approx(min(group / 2, step))
    _, _, header = export("--bin", size)
    midpoints = (metres(header, "SourceX") + metres(header, "GroupX")) / 2
    centres = metres(header, "CDP_X")
    assert np.abs(midpoints - centres).max() <= size / 2 + 1e-3
    assert centres - centres[0] == pytest.approx(size * (header("CDP") - 1), abs=1e-3)


def test_a_well_is_one_cdp(export):
    well = "( { from = [300.0, 50.0]; to = [300.0, 350.0]; count = 4; } )"
    assert export(time=SHORT, receivers=well)[2]("CDP").tolist() == [1] * 4


def test_dead_traces_are_marked_and_padding_is_left_out(wavesim, export, tmp_path):
    spread = "{{ receivers = ( {{ from = [300.0, 50.0]; to = [{}, 50.0]; count = {}; }} ); }}"
    shots = f"( {spread.format(400.0, 2)}, {spread.format(600.0, 4)}, {spread.format(500.0, 3)} )"
    _, samples, header = export(shots=shots, receivers=None)
    assert header("FieldRecord").tolist() == [1, 1, 2, 2, 2, 2, 3, 3, 3]
    assert header("TraceIdentificationCode").tolist() == [1, 1, 1, 1, 2, 2, 1, 1, 2]
    assert header("TRACE_SEQUENCE_FILE").tolist() == list(range(1, 10))
    assert header("CDP").tolist() == [1, 2, 1, 2, 3, 4, 1, 2, 3]
    with h5py.File(tmp_path / "sim.h5") as file:
        traces = np.moveaxis(file["traces"], 1, 0)[:, np.isfinite(file["receiver_x"])]
    assert np.array_equal(samples, traces)
    warning = wavesim("export", "sim.h5", "--output", "a.csv", "--shot", 2).stderr
    assert "1 trace is dead (off the model, or marked so" in warning
    assert np.isnan(read_csv(tmp_path / "a.csv")[1]).all(axis=0).tolist() == [False, False, True]


def test_an_export_gives_its_geometry_and_wavelet_back(wavesim, export, tmp_path):
    groups = line(6_512_345.25, shots=2) | {"time": "{ dt = 1.0e-3; steps = 300; }"}
    _, traces, header = export(**groups)
    wavesim("export", "sim.h5", "--output", "wavelet.sgy", "--quantity", "wavelet")
    (tmp_path / "a.sgy").rename(tmp_path / "field.sgy")
    with segyio.open(str(tmp_path / "field.sgy"), "r+", ignore_geometry=True) as file:
        field = segyio.TraceField
        file.header[:] = {field.SourceY: 1000, field.GroupY: 1000}
        unplaced = {field.TraceIdentificationCode: 2, field.GroupX: 0, field.GroupY: 0}
        file.header[1] = file.header[7] = unplaced
    sources = '( { wavelet = "file"; file = "wavelet.sgy"; } )'
    shots = '{ file = "field.sgy"; line = { from = [0, 10]; to = [1, 10]; }; }'
    groups |= {"sources": sources, "receivers": None, "shots": shots}
    _, again, new_header = export(**groups)
    kept = header("TraceNumber") != 2
    for name in ["FieldRecord", "TraceNumber", "SourceX", "GroupX", "SourceDepth", "CDP"]:
        assert np.array_equal(new_header(name), header(name)[kept])
    assert again == pytest.approx(traces[:, kept], abs=1e-4 * np.abs(traces).max())
    wavesim("export", "sim.h5", "--output", "a.csv", "--shot", 1)
    assert np.flatnonzero(np.isnan(read_csv(tmp_path / "a.csv")[1][0])).tolist() == [1]


@pytest.mark.parametrize(("frequency", "interval"), [(15, 4e-3), (26, 2e-3)])
def test_an_automatic_step_gives_a_round_interval(export, tmp_path, frequency, interval):
    source = f"( {{ x = 200.0; y = 150.0; frequency = {frequency}; }} )"
    times, samples, _ = export(time="{ duration = 0.5; }", sources=source)
    assert times[:2] == pytest.approx([0, interval])
    with h5py.File(tmp_path / "sim.h5") as file:
        assert_same_curves(times, samples, file.attrs["dt"], file["traces"][:])


def test_the_delay_is_recorded_and_can_be_removed(export, tmp_path):
    source = "( { x = 200.0; y = 150.0; frequency = 15.0; delay = 0.1234; } )"
    times, traces, header = export(time="{ dt = 1.0e-3; steps = 500; }", sources=source)
    assert (times[0], set(header("LagTimeB")), export.report["delay"]) == (0, {123}, 0.1234)
    text = "".join(text_lines(tmp_path / "a.sgy"))
    assert "ricker, 15 Hz" in text
    assert "DELAY: 123.4 MS" in text
    times, samples, _ = export("--remove-delay")
    assert times[0] == -0.123
    assert_same_curves(times + 0.1234, samples, 1e-3, traces.astype(float))


def test_the_wavelet_has_the_times_of_the_traces(wavesim, export, tmp_path):
    groups = line() | {"time": "{ duration = 0.3; }"}
    expected = export("--remove-delay", **groups)[0]
    times, samples, header = export("--remove-delay", "--quantity", "wavelet")
    assert np.array_equal(times, expected)
    a = (np.pi * 15 * times[:, None]) ** 2
    assert samples == pytest.approx((1 - 2 * a) * np.exp(-a), abs=1e-4)
    assert header("TraceIdentificationCode").tolist() == [10]
    wavesim("export", "sim.h5", "--output", "a.csv", "--quantity", "wavelet")
    assert (tmp_path / "a.csv").read_text().startswith("time,wavelet\n")


def test_no_line_of_text_is_cut_off(export, tmp_path):
    chirp = 'wavelet = "chirp"; frequency = 1.23456; end_frequency = 23.4567; duration = 0.123456;'
    export("--stretch", 1.23456789, sources=f"( {{ x = 200.0; y = 150.0; {chirp} }} )")
    lines = text_lines(tmp_path / "a.sgy")
    assert [each[:4] for each in lines] == [f"C{number:2} " for number in range(1, 41)]
    assert all(each.endswith(" ") for each in lines)
    words = " ".join("".join(each[3:] for each in lines).split())
    assert "ELEVATION (MINUS DEPTH) 41-44" in words
    assert "chirp, 1.23456 to 23.4567 Hz in 0.123456 s; monopole source" in words
    assert words.endswith("SEG Y REV1 END TEXTUAL HEADER")


def test_requests_that_make_no_sense_are_refused(wavesim, export, tmp_path):
    two = "( { x = 200.0; y = 150.0; frequency = 15.0; }, { x = 9.0; y = 90.0; frequency = 9.0; } )"
    export(time=SHORT, sources=two)
    assert "NO WAVELET" in "".join(text_lines(tmp_path / "a.sgy"))
    for cause, *arguments in [
        ("records no wavelet", "b.sgy", "--remove-delay"),
        ("records no wavelet", "b.sgy", "--quantity", "wavelet"),
        ("one trace", "b.sgy", "--quantity", "wavelet", "--receivers", 1),
        ("not 'salt'", "b.sgy", "--quantity", "salt"),
        ("above 0", "b.sgy", "--bin", 0),
        ("larger --bin", "b.sgy", "--bin", 1e-12),
        ("for SEG-Y", "b.csv", "--bin", 10),
        ("for WAV and CSV", "b.sgy", "--impulse-response"),
    ]:
        assert cause in wavesim("export", "sim.h5", "--output", *arguments, status=2).stderr
