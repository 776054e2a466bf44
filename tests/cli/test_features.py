"""Wavelets, arrays, obstacles and accumulated maps do what the manual says, on every backend."""

import h5py
import numpy as np
import pytest
from scipy.signal import welch

DOUBLE = '{ precision = "float64"; }'


def read(wavesim, *names, result="sim.h5"):
    with h5py.File(wavesim.folder / result) as file:
        return [file[name][...] for name in names]


@pytest.fixture
def solve(wavesim, config):
    """Runs SMALL with changes, and returns the named datasets."""

    def run(*names, backend="cpu", **groups):
        wavesim("run", config(**groups), "--force", "--backend", backend)
        return read(wavesim, *names)

    return run


@pytest.fixture
def emitted(solve, backend):
    """A wavelet at steps of 1 ms. On a single periodic node, p'' = speed^2 w / (dx dy)."""

    def measure(settings, steps=1000):
        (traces,) = solve(
            "traces",
            backend=backend,
            grid="{ nx = 1; ny = 1; dx = 1; }",
            time=f"{{ dt = 1e-3; steps = {steps}; }}",
            scheme=DOUBLE,
            medium="{ speed = 500; }",
            boundary='{ all = "periodic"; }',
            sources=f"( {{ x = 0; y = 0; {settings} }} )",
            receivers="( { x = 0; y = 0; } )",
        )
        return np.diff(traces[:, 0], 2, prepend=0) / 0.5**2

    return measure


def gate(t, length, ramp):
    return np.sin(np.pi / 2 * np.clip(np.minimum(t, length - t) / ramp, 0, 1)) ** 2


def ricker(t, frequency):
    return (1 - 2 * (np.pi * frequency * t) ** 2) * np.exp(-((np.pi * frequency * t) ** 2))


TIME = np.arange(1000) * 1e-3
FORMULAS = {
    '"ricker"; frequency = 10; amplitude = -3': lambda t: -3 * ricker(t - 0.15, 10),
    '"gaussian"; frequency = 10; delay = 0.4': lambda t: np.exp(-((np.pi * 10 * (t - 0.4)) ** 2)),
    '"sine"; frequency = 20; phase = 90': lambda t: gate(t, 9, 0.15) * np.cos(40 * np.pi * t),
    '"tone_burst"; frequency = 20; cycles = 5; delay = 0.1': lambda t: (
        gate(t - 0.1, 0.25, 0.125) * np.sin(40 * np.pi * (t - 0.1))
    ),
    '"chirp"; frequency = 5; end_frequency = 45; duration = 0.8': lambda t: (
        gate(t, 0.8, 0.04) * np.sin(2 * np.pi * (5 + 25 * t) * t)
    ),
}


@pytest.mark.parametrize("wavelet", FORMULAS, ids=lambda text: text.split('"')[1])
def test_wavelets_follow_their_formulas(emitted, wavelet):
    assert emitted(f"wavelet = {wavelet};") == pytest.approx(FORMULAS[wavelet](TIME), abs=1e-9)


def test_noise_is_flat_over_its_band(emitted):
    noise = emitted('wavelet = "noise"; band = [100, 200]; amplitude = 2; seed = 5;', 100_000)
    frequency, power = welch(noise, 1000, nperseg=500, detrend=False)
    assert noise.std() == pytest.approx(2, rel=0.02)
    assert power[abs(frequency - 150) < 40] == pytest.approx(4 / 100, rel=0.25)
    assert power[abs(frequency - 150) > 70].max() < 1e-6 * power.max()
    other = emitted('wavelet = "noise"; band = [100, 200]; amplitude = 2; seed = 6;')
    assert abs(np.corrcoef(other, noise[:1000])[0, 1]) < 0.3


@pytest.mark.parametrize("rate", [130, 1000, 44100])
def test_samples_are_resampled_without_aliasing(wavesim, emitted, rate):
    time = np.arange(rate) / rate
    too_fast = gate(time, 1, 0.2) * np.sin(2 * np.pi * 980 * time) * (rate > 1000)
    np.save(wavesim.folder / "w.npy", ricker(time - 0.3, 10) + 0.1 * too_fast)
    found = emitted(f'wavelet = "file"; file = "w.npy"; rate = {rate}; delay = 0.0123;')
    assert found == pytest.approx(ricker(TIME - 0.3123, 10), abs=2e-5)


@pytest.mark.parametrize("aim", ["steer = 25", "steer = -40", "focus = [301, 290]"])
def test_an_array_is_its_delayed_elements(solve, aim):
    x = np.linspace(123, 323, 5)
    if "focus" in aim:
        path = np.hypot(x - 301, 290 - 150)
    else:
        path = -x * np.sin(np.radians(float(aim.split()[-1])))
    delays, weights = 0.1 + (path.max() - path) / 1500, np.sin(np.pi * np.arange(1, 6) / 6) ** 2
    elements = ", ".join(
        f"{{ x = {x}; y = 150; frequency = 15; delay = {delay}; amplitude = {weight}; }}"
        for x, delay, weight in zip(x, delays, weights, strict=True)
    )
    line = "from = [123, 150]; to = [323, 150]; count = 5; frequency = 15"
    array = f'( {{ {line}; {aim}; apodization = "hann"; }} )'
    (found,), (expected,) = (
        solve("final", scheme=DOUBLE, sources=s) for s in (array, f"( {elements} )")
    )
    assert np.abs(found - expected).max() < 1e-12 * np.abs(expected).max()


@pytest.mark.parametrize("kind", ["rigid", "free"])
def test_a_screen_one_node_thick_is_tight(solve, kind):
    screen = f'{{ type = "rectangle"; from = [219, 0]; to = [221, 390]; obstacle = "{kind}"; }}'
    (final,) = solve(
        "final",
        scheme="{ order = 8; }",
        medium=f"{{ speed = 1500; shapes = ( {screen} ); }}",
        initial='{ pressure = { type = "gaussian"; center = [0, 0]; width = 3; }; }',
        sources="( { x = 212.5; y = 153; frequency = 15; } )",
    )
    assert final[:, :22].any()
    assert not final[:, 22:].any()


def test_a_mask_is_the_same_as_its_shape(wavesim, solve):
    y, x = np.mgrid[:40, :48] * 10
    np.save(wavesim.folder / "mask.npy", np.hypot(x - 300, y - 200) > 55)
    circle = 'type = "circle"; center = [300, 200]; radius = 55'
    mask = 'type = "mask"; file = "mask.npy"; invert = true'
    by_nodes = "speed = 1500; subcell = false;"
    finals = [
        solve("final", medium=f"{{ {by_nodes} shapes = ( {{ {shape}; speed = 2500; }} ); }}")
        for shape in (circle, mask)
    ]
    assert np.array_equal(*finals)


def test_accumulated_maps_agree_with_the_traces(solve):
    traces, peak, rms, amplitude, phase = solve(
        "traces", "peak", "rms", "amplitude", "phase",
        time="{ dt = 1e-3; steps = 400; }",
        output="{ maps = { start = 0.15; peak = true; rms = true; frequencies = [9, 17.5]; }; }",
    )  # fmt: skip
    nodes, gathered = np.s_[..., 10, 10:31:10], traces[150:].astype(float)
    turns = np.array([[9], [17.5]]) * np.arange(150, 401) * 1e-3
    assert peak[nodes] == pytest.approx(np.abs(gathered).max(axis=0))
    assert rms[nodes] == pytest.approx(np.sqrt(np.mean(gathered**2, axis=0)))
    phasors = 2 * np.exp(-2j * np.pi * turns) @ gathered / len(gathered)
    assert (amplitude * np.exp(1j * phase))[nodes] == pytest.approx(phasors)


def test_snapshots_of_a_window_at_a_stride(solve):
    window = "snapshot_window = { from = [45, 100]; to = [300, 999]; }"
    snapshots, final = solve(
        "snapshots", "final", output=f"{{ snapshot_every = 100; snapshot_stride = 3; {window}; }}"
    )
    assert np.array_equal(snapshots[2], final[10::3, 5:31:3])


EVERYTHING = {
    "grid": "{ nx = 70; ny = 45; dx = 10; dy = 8; }",
    "time": "{ steps = 120; }",
    "medium": """{
      speed = { type = "gradient"; value = 1500; gradient = [0.2, 0.9]; };
      density = { type = "random"; mean = 1500; deviation = 150; correlation_length = 25; };
      q = { type = "gaussian"; center = [300, 90]; width = 99; background = 60; amplitude = -40; };
      shapes = (
        { type = "layer"; top = 300; speed = 2400; },
        { type = "circle"; center = [500, 10]; radius = 35; obstacle = "rigid"; },
        { type = "polygon"; points = ( [0, 200], [90, 230], [0, 260] ); obstacle = "free"; },
        { type = "mask"; file = "mask.npy"; speed = 343; density = 1.2; } ); }""",
    "initial": '{ pressure = { type = "gaussian"; center = [640, 320]; width = 30; }; }',
    "boundary": '{ top = "free"; left = { absorption = 0.4; }; width = 6; }',
    "sources": """(
      { x = 3.3; y = 5.1; frequency = 25; },
      { x = 688; y = 351; wavelet = "gaussian"; frequency = 30; },
      { x = 0; y = 104; wavelet = "sine"; frequency = 20; },
      { x = 460; y = 37; wavelet = "chirp"; frequency = 9; end_frequency = 30; duration = 0.1; },
      { x = 300; y = 160; wavelet = "noise"; band = [5, 35]; seed = 3; },
      { x = 405; y = 260; wavelet = "file"; file = "wavelet.npy"; rate = 170; },
      { from = [150, 61]; to = [260, 75]; count = 7; wavelet = "tone_burst"; frequency = 25;
        cycles = 2; focus = [300, 250]; apodization = "hann"; } )""",
    "receivers": "( { from = [0, 3]; to = [690, 352]; count = 9; } )",
    "output": """{ trace_every = 2; snapshot_every = 25; snapshot_stride = 2;
      maps = { start = 0.02; peak = true; rms = true; frequencies = [20, 25]; }; }""",
}
DATASETS = ("traces", "snapshots", "final", "peak", "rms", "amplitude", "phase")


@pytest.mark.parametrize(("order", "precision"), [(2, "float64"), (4, "float32"), (8, "float32")])
def test_everything_at_once_gives_one_answer(wavesim, config, backend, order, precision):
    random = np.random.default_rng(0)
    np.save(wavesim.folder / "mask.npy", random.uniform(size=(45, 70)) < 0.01)
    np.save(wavesim.folder / "wavelet.npy", ricker(np.arange(30) / 170 - 0.07, 20))
    path = config(scheme=f'{{ order = {order}; precision = "{precision}"; }}', **EVERYTHING)

    def outcome(*arguments, rollbacks=0):
        report = wavesim.json(*arguments)
        assert report["rollbacks"] == rollbacks
        return report["checksum"], [array.tobytes() for array in read(wavesim, *DATASETS)]

    clean = outcome("run", path, "--backend", "reference")
    run = ("run", path, "--force", "--backend", backend)
    assert outcome(*run, "--threads", 2) == clean
    assert outcome(*run, "--inject", "nan@77", rollbacks=1) == clean
    for step, finisher in ((53, "cpu"), (64, backend)):
        wavesim(*run, "--stop-after", step, status=75)
        assert outcome("restart", "sim.checkpoints", "--backend", finisher) == clean


@pytest.mark.parametrize("obstacle", ["rigid", "free"])
@pytest.mark.parametrize(
    ("thickness", "slant"), [(40, 0), (33.3, 0), (1.7, 0), (25, 0.3), (1.7, 0.3)]
)
def test_a_door_as_thick_as_its_wall_is_open(wavesim, config, obstacle, thickness, slant):
    def strip(top, bottom, margin, filling):
        corners = [
            (-margin, top),
            (thickness + margin, top),
            (thickness + margin, bottom),
            (-margin, bottom),
        ]
        at = [f"[{300.0 + x - slant * y!r}, {y:.1f}]" for x, y in corners]
        if slant:
            return f'{{ type = "polygon"; points = ({", ".join(at)}); {filling} }}'
        return f'{{ type = "rectangle"; from = {at[0]}; to = {at[2]}; {filling} }}'

    def heard(margin):
        wall = strip(-50, 450, 0, f'obstacle = "{obstacle}";')
        door = strip(100, 220, margin, "speed = 1500;")
        medium = f"{{ speed = 1500; shapes = ( {wall}, {door} ); }}"
        wavesim(
            "run",
            config(
                medium=medium, time="{ duration = 0.4; }", receivers="( { x = 420; y = 160; } )"
            ),
            "--force",
        )
        with h5py.File(wavesim.folder / "sim.h5") as result:
            return result["traces"][...]

    found, wanted = heard(0), heard(0.5)
    assert np.linalg.norm(found - wanted) < 0.01 * np.linalg.norm(wanted)
