"""Impulse responses, and sound files without an offset. validation/ has the closed forms."""

import h5py
import numpy as np
import pytest
from test_export import read_csv, read_wav

pytestmark = pytest.mark.filterwarnings("ignore:Chunk")

GAUSSIAN = 'wavelet = "gaussian"; frequency = 400.0;'
RICKER = "frequency = 400.0;"
FACE = 'kind = "pressure"; element_width = 0.2; facing = 0;'
DAMPED = "{ absorption = 0.4; }"


@pytest.fixture
def room(wavesim, config):
    def run(wavelet, *options, walls=DAMPED, status=0, **more):
        groups = {
            "grid": "{ nx = 41; ny = 31; dx = 0.05; }",
            "time": "{ duration = 0.3; }",
            "medium": "{ speed = 343.0; }",
            "boundary": f"{{ all = {walls}; }}",
            "sources": f"( {{ x = 0.4; y = 0.5; {wavelet} }} )",
            "receivers": "( { x = 1.5; y = 1.1; }, { x = 1.2; y = 0.3; } )",
        }
        path = config(**groups | more)
        wavesim("run", path, "--backend", "cpu", "--force", *options, status=status)

    return run


@pytest.fixture
def export(wavesim):
    """The JSON report, and the samples."""

    def go(name, *options):
        report = wavesim.json("export", "sim.h5", "--output", name, "--force", *options)
        read = read_wav if name.endswith(".wav") else read_csv
        return report, read(wavesim.folder / name)[1]

    return go


@pytest.fixture
def refusal(wavesim):
    def go(*options):
        arguments = ("sim.h5", "--output", "no.wav", "--impulse-response", *options)
        return wavesim("export", *arguments, status=2).stderr

    return go


def test_a_gaussian_settles_at_zero_unless_pascals_are_asked_for(room, export):
    room(GAUSSIAN)
    report, sound = export("a.wav")
    assert report["high_pass"] == 20
    assert np.abs(sound).max() == pytest.approx(0.9)
    assert np.abs(sound[-1000:]).max() < 1e-3
    _, pascals = export("a.wav", "--pascals")
    assert pascals[-1].min() > 0.5 * pascals.max()
    _, response = export("a.wav", "--impulse-response")
    assert np.abs(response[-1000:]).max() < 1e-3 * response.max()


def test_a_pressure_that_rises_steadily_leaves_no_offset(room, export):
    room(GAUSSIAN, walls='"rigid"')
    late = export("a.wav")[1][7000:]
    assert np.abs(late.mean(axis=0)).max() < 0.01
    assert late.std(axis=0).min() > 0.1


def test_sound_without_an_offset_is_not_filtered(room, export):
    room(RICKER)
    assert "high_pass" not in export("a.wav")[0]


@pytest.mark.parametrize(
    "wavelet",
    [
        GAUSSIAN + "amplitude = -7.0; delay = 0.02;",
        'wavelet = "chirp"; frequency = 50.0; end_frequency = 900.0; duration = 0.05;',
        'wavelet = "noise"; band = [60.0, 900.0]; duration = 0.05;',
        'wavelet = "file"; file = "click.npy"; rate = 2000.0;',
    ],
)
def test_every_wavelet_gives_the_same_response(room, export, tmp_path, wavelet):
    np.save(tmp_path / "click.npy", [1.0, 0, 0, 0])
    options = ("a.csv", "--impulse-response", "--band", "40,700", "--rate", 8000)
    room(RICKER)
    expected = export(*options)[1][:1600]
    room(wavelet)
    found = export(*options)[1][:1600]
    assert np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("source", "groups"),
    [
        ("", {}),
        ("", {"output": "{ trace_every = 2; }"}),
        ("", {"time": "{ duration = 0.1; dt = 2e-5; }", "output": "{ trace_every = 8; }"}),
        (FACE, {}),
        (FACE, {"time": "{ duration = 0.1; dt = 4e-5; }"}),
    ],
)
def test_a_wavelet_that_is_cut_off_gives_the_same_response(room, export, tmp_path, source, groups):
    np.save(tmp_path / "bell.npy", np.exp(-((np.pi * 400 * np.arange(-100, 100) / 2e4) ** 2)))
    np.save(tmp_path / "half.npy", np.load(tmp_path / "bell.npy")[100:])
    wavelets = [
        GAUSSIAN + "delay = 0.0;",
        RICKER + "delay = 0.001;",
        'wavelet = "tone_burst"; frequency = 400.0; cycles = 1; delay = -0.001;',
    ]
    if source:
        wavelets += [
            'wavelet = "file"; file = "half.npy"; rate = 2e4;',
            'wavelet = "file"; file = "bell.npy"; rate = 2e4; delay = -0.0058;',
        ]

    def response(wavelet):
        room(source + wavelet, **{"time": "{ duration = 0.1; }"} | groups)
        return export("a.csv", "--impulse-response", "--band", "60,700", "--rate", 8000)[1][:300]

    expected = response(RICKER)
    for wavelet in wavelets:
        error = np.linalg.norm(response(wavelet) - expected) / np.linalg.norm(expected)
        assert error < 0.006, wavelet


def test_the_default_band_avoids_a_steep_edge_of_the_spectrum(room, export, tmp_path):
    np.save(tmp_path / "click.npy", np.eye(61)[30])
    room('wavelet = "file"; file = "click.npy"; rate = 2000.0;')
    report, response = export("a.csv", "--impulse-response")
    assert 700 < report["band"][1] < 1000
    assert np.abs(response[-500:]).max() < 1e-2 * response.max()


def test_convolving_has_the_same_gain_at_any_rate(room, export):
    room(RICKER)

    def gain(rate):
        response = export("a.wav", "--impulse-response", "--rate", rate)[1]
        return np.exp(-2j * np.pi * 300 * np.arange(len(response)) / rate) @ response

    assert gain(8000) == pytest.approx(gain(44100), rel=1e-3)


@pytest.mark.parametrize("kind", ["", 'kind = "force"; direction = [1.0, 1.0];'])
def test_a_stretched_response_is_that_of_a_larger_room(room, export, kind):
    room(RICKER + kind)
    _, small = export("a.csv", "--impulse-response", "--band", "40,800")
    _, large = export("a.csv", "--impulse-response", "--band", "10,200", "--stretch", 4)
    assert large == pytest.approx(small / 2, abs=1e-7)


def test_the_limits_of_a_response_are_warned_of(wavesim, room):
    def warnings(*options):
        arguments = ("sim.h5", "--output", "a.wav", "--force", "--impulse-response", *options)
        return wavesim("export", *arguments).stderr

    room(RICKER)
    assert "warning" not in warnings()
    assert "made again" in warnings("--inject", "derived@0:1")
    room("frequency = 700.0;", walls='"rigid"')
    assert "died away" in warnings()
    assert "grid carries" in warnings("--band", "100,1500")


def test_a_band_must_be_one_that_the_run_holds(wavesim, room, export, refusal):
    room(RICKER)
    allowed = refusal("--band", "20,20000").split("only from ")[1].split()
    band = [float(allowed[0]), float(allowed[2])]
    assert (
        export("a.wav", "--impulse-response", "--band", f"{band[0]},{band[1]}")[0]["band"] == band
    )
    for text in ["100", "200,100", "0,100", "1,2,3", "nan,1", "1,inf"]:
        assert "low and a high" in refusal("--band", text)
    assert "--pascals" in refusal("--pascals")
    alone = wavesim("export", "sim.h5", "--output", "no.wav", "--band", "40,700", status=2)
    assert "--impulse-response" in alone.stderr


@pytest.mark.parametrize(
    ("cause", "wavelet", "groups"),
    [
        ("never ends", 'wavelet = "sine"; frequency = 400.0;', {}),
        ("under an octave", 'wavelet = "tone_burst"; frequency = 400.0; cycles = 8;', {}),
        ("too short", RICKER + "delay = 0.295;", {}),
        ("silent", RICKER + "amplitude = 0.0;", {}),
        ("too sparse", RICKER, {"output": "{ trace_every = 8; }"}),
        ("sparse for that jump", GAUSSIAN + "delay = 0.0;", {"output": "{ trace_every = 4; }"}),
        ("initial pressure", RICKER, {"initial": "{ pressure = 1.0; }"}),
        ("records no wavelet", RICKER + "}, { x = 1.0; y = 1.0; frequency = 300.0;", {}),
    ],
)
def test_runs_that_hold_no_response_are_refused(room, refusal, cause, wavelet, groups):
    room(wavelet, **groups)
    assert cause in refusal()


def test_a_signal_for_each_element_gives_no_response(wavesim, room, refusal, tmp_path):
    np.save(tmp_path / "each.npy", np.eye(60, 2, -30))
    array = 'from = [0.4, 0.5]; to = [0.4, 0.6]; count = 2; wavelet = "file"; file = "each.npy";'
    room("", sources=f"( {{ {array} rate = 2000.0; }} )")
    assert "one signal" in refusal()
    wavesim("export", "sim.h5", "--output", "a.sgy")


def test_a_shot_has_the_response_of_a_single_run(room, export, refusal, tmp_path):
    room(RICKER)
    _, alone = export("a.wav", "--impulse-response")
    room(RICKER, shots="( { source_shift = [0.3, 0.0]; }, { } )")
    assert np.array_equal(export("a.wav", "--impulse-response", "--shot", 1)[1], alone)
    with h5py.File(tmp_path / "sim.h5", "r+") as file:
        file["wavelet"][20] = np.nan
    assert "damaged" in refusal("--shot", 1)
