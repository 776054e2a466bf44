"""`wavesim export`, read back with other libraries."""

import resource
import signal

import h5py
import numpy as np
import pytest


@pytest.fixture
def run(wavesim, config, tmp_path):
    """Runs, and returns the traces."""

    def go(*options, status=0, **groups):
        wavesim("run", config(**groups), "--backend", "cpu", "--force", *options, status=status)
        with h5py.File(tmp_path / "sim.h5") as file:
            return file["traces"][:]

    return go


@pytest.fixture
def export(wavesim, tmp_path):
    def go(name, *options):
        wavesim("export", "sim.h5", "--output", name, *options)
        return tmp_path / name

    return go


@pytest.fixture
def refused(wavesim, tmp_path):
    """The message of an export that must leave nothing behind."""

    def go(name, *options, status=2, **more):
        before = set(tmp_path.iterdir())
        done = wavesim("export", "sim.h5", "--output", name, *options, status=status, **more)
        assert set(tmp_path.iterdir()) == before
        return done.stderr

    return go


def read_segy(path):
    """Times in seconds, samples [time, trace], and a function that gives a header of each trace."""
    segyio = pytest.importorskip("segyio")
    with segyio.open(str(path), ignore_geometry=True) as file:
        headers = [dict(header) for header in file.header]
        assert file.bin[segyio.BinField.Format] == 5
        interval = file.bin[segyio.BinField.Interval]
        assert headers[-1][segyio.TraceField.TRACE_SAMPLE_INTERVAL] == interval
        samples = file.trace.raw[:].T
    start = 1e-3 * headers[0][segyio.TraceField.DelayRecordingTime]

    def header(name):
        return np.array([each[getattr(segyio.TraceField, name)] for each in headers])

    return start + 1e-6 * interval * np.arange(len(samples)), samples, header


def read_wav(path):
    return pytest.importorskip("scipy.io.wavfile").read(path)


def read_csv(path):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, 0], table[:, 1:]


def assert_same_curves(times, values, interval, traces):
    spline = pytest.importorskip("scipy.interpolate").make_interp_spline
    expected = spline(interval * np.arange(len(traces)), traces, k=7)(times)
    assert np.abs(values - expected).max() < 1e-4 * np.abs(traces).max()


def ultrasound(dt=1e-7, dx=1e-3):
    return {
        "grid": f"{{ nx = 48; ny = 40; dx = {dx}; }}",
        "time": f"{{ dt = {dt}; steps = 400; }}",
        "sources": f'( {{ x = {20 * dx}; y = {15 * dx}; wavelet = "ricker"; frequency = 15e4; }} )',
        "receivers": f"( {{ x = {10.37 * dx}; y = {10 * dx}; }} )",
    }


LONG_ENOUGH = "{ dt = 1.0e-3; steps = 500; }"  # for the pulse to pass


def test_segy_holds_samples_and_geometry(run, export):
    traces = run(receivers="( { x = 102.25; y = 31.5; }, { x = 300.0; y = 100.0; } )")
    times, samples, header = read_segy(export("shot.SGY"))
    assert np.array_equal(samples, traces)
    assert times[1] == 1e-3
    scale = -header("SourceGroupScalar")
    assert np.array_equal(header("GroupX") / scale, [102.25, 300])
    assert np.array_equal(header("SourceX") / scale, [200, 200])
    assert np.array_equal(header("offset"), [-98, 100])
    scale = -header("ElevationScalar")
    assert np.array_equal(header("ReceiverGroupElevation") / scale, [-31.5, -100])
    assert np.array_equal(header("SourceDepth") / scale, [150, 150])


def test_segy_resamples_to_whole_microseconds_and_a_whole_start(wavesim, run, export, tmp_path):
    groups = {"time": "{ dt = 1.2345e-3; steps = 400; }"}
    traces = run(**groups)
    times, samples, _ = read_segy(export("whole.sgy", "--rate", 1 / 1.2345e-3))
    assert times[1] == pytest.approx(1234e-6)
    assert_same_curves(times, samples, 1.2345e-3, traces)

    run("--stop-after", 10, status=75, **groups)
    wavesim("restart", "sim.checkpoints", "--output", "late.h5", "--backend", "cpu")
    wavesim("export", "late.h5", "--output", "late.sgy")
    times, samples, _ = read_segy(tmp_path / "late.sgy")
    assert times[:2] == pytest.approx([0.013, 0.017])
    assert_same_curves(times, samples, 1.2345e-3, traces)


def test_a_tenth_of_a_microsecond_is_refused_or_stretched(run, export, refused):
    traces = run(**ultrasound())
    assert "--stretch" in refused("a.sgy")
    times, samples, header = read_segy(export("a.sgy", "--stretch", 1000))
    assert times[1] == pytest.approx(1e-4)
    assert np.array_equal(samples, traces)
    assert header("GroupX") / -header("SourceGroupScalar") == 10.37


def test_70000_samples_are_refused_or_resampled(run, export, refused):
    small = {"boundary": '{ all = "free"; }', "scheme": "{ order = 2; }"}
    traces = run(time="{ dt = 1.0e-4; steps = 69999; }", **small)
    assert len(read_segy(export("default.sgy"))[0]) == 1750
    message = refused("a.sgy", "--rate", 1e4)
    assert "not 70000" in message
    rate = message.split("--rate up to ")[1].split(",")[0]
    times, samples, _ = read_segy(export("a.sgy", "--rate", rate))
    assert 32000 < len(times) <= 32767
    assert_same_curves(times, samples, 1e-4, traces)


def test_segy_refuses_positions_and_numbers_that_do_not_fit(run, refused):
    run(**ultrasound(dt=1e-7, dx=5e-4))
    assert "twentieth of a cell" in refused("a.sgy", "--stretch", 0.7, "--rate", 1e6)
    source = '( { x = 200.0; y = 150.0; wavelet = "ricker"; frequency = 15.0; amplitude = 1e60; } )'
    run(sources=source, scheme='{ precision = "float64"; }')
    assert "float32" in refused("a.sgy")
    assert "float32" in refused("a.wav", "--pascals")
    assert "32767 microseconds" in refused("a.sgy", "--stretch", 40)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_csv_reads_back_to_the_same_bits(run, export, precision):
    traces = run(scheme=f'{{ precision = "{precision}"; }}', output="{ trace_every = 3; }")
    path = export("a.txt", "--format", "CSV", "--receivers", "2, 0-1")
    assert path.read_text().startswith("time,receiver_2,receiver_0,receiver_1\n0,0,0,0\n0.003,")
    assert np.array_equal(read_csv(path)[1].astype(precision), traces[:, [2, 0, 1]])


@pytest.mark.filterwarnings("ignore:Chunk")
@pytest.mark.parametrize(("quantity", "code"), [("vx", 14), ("vy", 12)])
def test_velocity_is_exported_like_pressure(wavesim, run, export, refused, quantity, code):
    chosen = ("--quantity", quantity, "--force")
    run()
    assert "output.record" in refused("a.csv", *chosen)
    groups = {
        "medium": "{ speed = 1500.0; density = 1000.0; }",
        "scheme": '{ time_correction = "on"; }',
        "output": '{ record = ["pressure", "velocity"]; }',
    }
    run("--stop-after", 150, status=75, **groups)
    raw = read_csv(export("a.csv", *chosen))[1].astype("float32")
    run(**groups)
    with h5py.File(wavesim.folder / "sim.h5") as file:
        velocity = file[f"traces_{quantity}"][:]
        assert np.array_equal(raw, file[f"raw_traces_{quantity}"][:151])
    _, samples, header = read_segy(export("a.sgy", *chosen))
    assert np.array_equal(samples, velocity)
    assert set(header("TraceIdentificationCode")) == {code}
    assert set(header("TraceValueMeasurementUnit")) == {6}
    assert b" m/s;" in export("a.wav", *chosen).read_bytes()
    assert "for the pressure" in refused("a.wav", *chosen, "--impulse-response")
    with h5py.File(wavesim.folder / "sim.h5", "r+") as file:
        file[f"traces_{quantity}"][9, 1] = 1
    assert "damaged" in refused("a.csv", *chosen)


def test_only_what_is_committed_is_exported(wavesim, run, tmp_path):
    run("--stop-after", 120, status=75)
    assert "not finished" in wavesim("export", "sim.h5", "--output", "a.csv").stderr
    assert len(read_csv(tmp_path / "a.csv")[0]) == 121


@pytest.mark.filterwarnings("ignore:Chunk")
def test_wav_is_at_an_audio_rate(wavesim, run, export, tmp_path):
    traces = run(time=LONG_ENOUGH)
    gain = wavesim.json("export", "sim.h5", "--output", "a.wav")["gain"]
    rate, sound = read_wav(tmp_path / "a.wav")
    assert (rate, sound.shape) == (48000, (24001, 3))
    assert np.abs(sound).max() == pytest.approx(0.9)
    assert_same_curves(np.arange(len(sound)) / rate, sound / gain, 1e-3, traces)
    rate, sound = read_wav(export("b.wav", "--rate", 1000, "--pascals", "--receivers", 1))
    assert np.array_equal(sound, traces[:, 1])


def test_a_run_that_ends_as_its_wave_arrives_is_exported_without_alarm(wavesim, run):
    run(time="{ dt = 1.2345e-3; steps = 48; }")
    for name in ["a.sgy", "a.wav"]:
        said = wavesim("export", "sim.h5", "--output", name).stderr
        assert "warning" not in said
        assert "offset" not in said


def test_nothing_is_aliased_when_the_rate_falls(wavesim, run, tmp_path):
    sine = '{{ x = 200.0; y = 150.0; wavelet = "sine"; frequency = {}; amplitude = {}; }}'
    low, high = sine.format(5.0, 1.0), sine.format(30.0, 1.0)
    time = "{ dt = 1.0e-3; steps = 8000; }"
    alone = run(time=time, sources=f"( {low} )")
    run(time=time, sources=f"( {low}, {high} )")
    done = wavesim("export", "sim.h5", "--output", "a.csv", "--rate", 40)
    assert "took away" in done.stderr
    middle = np.s_[120:240]
    error = read_csv(tmp_path / "a.csv")[1][middle] - alone[::25][middle]
    assert np.abs(error).max() < 1e-4 * np.abs(alone).max()


def test_wav_refuses_what_it_cannot_hold(run, refused):
    run(**ultrasound() | {"time": "{ dt = 1.0e-7; steps = 4000; }"})
    assert "too fast" in refused("a.wav")
    assert "too short" in refused("a.wav", "--rate", 100)
    assert "whole number" in refused("a.wav", "--rate", 44100.5)
    assert "GB" in refused("a.wav", "--stretch", 1e8)
    run(receivers="( { from = [0.0, 100.0]; to = [400.0, 100.0]; count = 1025; } )")
    assert "--receivers" in refused("a.wav")


def test_bad_requests_change_nothing(run, export, refused, tmp_path):
    run()
    kept = export("a.csv").read_bytes()
    assert "--force" in refused("a.csv", "--receivers", 1)
    assert "input and the output" in refused("./sim.h5", "--format", "csv", "--force")
    assert "unknown format 'xls'" in refused("a.xls")
    assert "No such file" in refused("no/a.csv")
    assert "only receivers 0 to 2" in refused("b.csv", "--receivers", "1-3")
    for listed in [",", "2-1", "1;2", "-1", "1-", "0-1-2"]:
        assert "not a list" in refused("b.csv", "--receivers", listed)
    assert "stretch" in refused("b.csv", "--stretch", 0)
    with h5py.File(tmp_path / "sim.h5", "r+") as file:
        file["traces"][9, 1] = 1
    assert "damaged" in refused("a.csv", "--force")
    assert (tmp_path / "a.csv").read_bytes() == kept
    run(receivers=None)
    assert "no receivers" in refused("b.csv")


@pytest.mark.parametrize("name", ["a.sgy", "a.csv", "a.wav"])
def test_a_full_disk_leaves_no_part_of_a_file(run, refused, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    run()
    assert "cannot write" in refused(name, status=4, preexec_fn=limit_files)


def test_a_model_is_what_its_result_holds(wavesim, run, tmp_path):
    run(medium='{ speed = { type = "gradient"; value = 1500.0; gradient = [0.5, 1.0]; }; }')
    wavesim("export", "sim.cfg", "--format", "model", "--output", "model.h5")
    with h5py.File(tmp_path / "model.h5") as model, h5py.File(tmp_path / "sim.h5") as result:
        assert model["medium/speed"][3, 2] == 1540
        for name in ["medium/speed", "medium/x", "source_x", "receiver_y"]:
            assert np.array_equal(model[name], result[name])


def test_segy_says_revision_1(wavesim, config):
    wavesim("run", config())
    wavesim("export", "sim.h5", "--output", "sim.sgy")
    assert (wavesim.folder / "sim.sgy").read_bytes()[3500:3502] == b"\1\0"


@pytest.mark.parametrize("name", ["out.csv", "out.sgy", "out.wav"])
def test_a_miscomputed_sample_does_not_reach_the_file(wavesim, run, export, name):
    run(sources='( { x = 200.0; y = 100.0; wavelet = "sine"; frequency = 15.0; } )')
    clean = export(name).read_bytes()
    faulty = ("--force", "--inject", "derived@0:1")
    assert "made again" in wavesim("export", "sim.h5", "--output", name, *faulty).stderr
    assert (wavesim.folder / name).read_bytes() == clean
    assert export(name, *faulty, "--no-sentinels").read_bytes() != clean


def test_an_export_refuses_other_faults(run, refused):
    run()
    assert "only 'derived'" in refused("out.csv", "--inject", "nan@0")
