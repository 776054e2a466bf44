"""What `check` reports, and the models that it and `run` refuse or warn of."""

import re
import resource
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = sorted((Path(__file__).resolve().parents[2] / "data").glob("*.cfg"))
DISC = 'type = "circle"; center = [200, 150]; radius = 30;'
AUTOMATIC = {"time": "{ steps = 200; }"}


def medium(settings="", shapes=""):
    return {"medium": f"{{ speed = 1500; {settings} shapes = ( {shapes} ); }}"}


def source(settings):
    return {"sources": f"( {{ x = 200; y = 150; {settings} }} )"}


def test_reports_the_limit_and_resolution(wavesim, config):
    path = config(
        grid="{ nx = 48; ny = 80; dx = 10; dy = 5; }",
        time="{ duration = 0.3; }",
        scheme="{ order = 2; }",
    )
    report = wavesim.json("check", path)
    assert report["dt_limit"] == pytest.approx(1 / (1500 * np.hypot(1 / 10, 1 / 5)), rel=1e-14)
    assert report["dt"] == 0.9 * report["dt_limit"]
    assert report["steps"] == np.ceil(0.3 / report["dt"])
    assert report["points_per_wavelength"] == pytest.approx(1500 / (2.5 * 15) / 10)
    text = wavesim("check", path).stdout
    assert all(words in text for words in ("dt limit", "points per wavelength", "memory", "disk"))
    assert list(wavesim.folder.iterdir()) == [path]


@pytest.mark.parametrize(("duration", "steps"), [(0.3, 300), (0.07, 70), (0.30001, 301), (1e-9, 1)])
def test_a_duration_rounds_up_but_not_for_rounding(wavesim, config, duration, steps):
    path = config(time=f"{{ dt = 1e-3; duration = {duration}; }}")
    assert wavesim.json("check", path)["steps"] == steps


def test_sizes_past_32_bits(wavesim, config):
    path = config(grid="{ nx = 46341; ny = 46341; dx = 1; }", time="{ steps = 5000000000; }")
    report = wavesim.json("check", path, timeout=20)
    assert (report["cells"], report["steps"]) == (46341**2, 5 * 10**9)
    assert 12 < report["memory_bytes"] / 46341**2 < 60
    assert report["result_bytes"] == 4 * (2 * 3 * (5 * 10**9 + 1) + 46341**2)  # raw traces too
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 < 46341**2


def test_corrected_wavelets_count_as_memory(wavesim, config):
    array = 'from = [0, 50]; to = [450, 50]; count = 100; wavelet = "noise"; band = [2, 9];'
    plain, steered = (
        wavesim.json("check", config(time="{ steps = 1e5; }", sources=f"( {{ {array} {more} }} )"))
        for more in ("", "steer = 20;")
    )
    assert steered["memory_bytes"] - plain["memory_bytes"] > 99 * 8e5


def test_a_survey_needs_the_disk_of_all_its_shots_and_the_memory_of_one(wavesim, config):
    alone = wavesim.json("check", config())
    path = config(shots="{ count = 7; source_step = [10, 0]; }")
    survey = wavesim.json("check", path)
    assert (alone["shots"], survey["shots"], survey["receivers"]) == (0, 7, 3)
    assert survey["result_bytes"] == 7 * alone["result_bytes"]
    assert survey["memory_bytes"] == alone["memory_bytes"]
    assert 3 * 8 * 48 * 40 < survey["shot_device_bytes"] < survey["device_bytes"]
    assert re.search(r"shots +7\n", wavesim("check", path).stdout)


def listed(*shots):
    return {"shots": "( " + ", ".join(f"{{ {shot} }}" for shot in shots) + " )"}


FASTER = "sources = ( { x = 9; y = 9; frequency = 20; } );"
REFUSED_SHOTS = [
    (
        {"shots": "{ count = 9; source_step = [50, 0]; }"},
        r"shot 6: .*sources\[0\]: .*\(500, 150\) is outside.*shots.count = 6",
    ),
    (listed("", "", "source_shift = [1e308, 0];"), "shot 2: .*outside"),
    (
        listed("source_shift = [99, 0];", "") | medium(shapes=f'{{ {DISC} obstacle = "free"; }}'),
        "shot 1: .*inside an obstacle",
    ),
    (listed("", FASTER.replace("20", "2e4")), r"shot 1: .*shots\[1\].sources\[0\].frequency"),
    (
        {
            "shots": "{ count = 1e5; }",
            "receivers": "( { from = [0, 9]; to = [9, 9]; count = 999; } )",
        },
        "split the survey",
    ),
]


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(("groups", "cause"), REFUSED_SHOTS)
def test_a_bad_shot_is_named_before_anything_runs(wavesim, config, command, groups, cause):
    path = config(**groups)
    assert re.search(cause, wavesim(command, path, status=2).stderr)
    assert list(wavesim.folder.iterdir()) == [path]


REFUSED = [
    ({"time": "{ dt = 4.8e-3; steps = 9; }"}, r"time\.dt.*limit of 0\.00471.*order 2"),
    (
        {"time": "{ dt = 4.1e-3; steps = 9; }", "scheme": "{ order = 4; }"},
        r"time\.dt.*limit of 0\.00408",
    ),
    (medium("max_speed = 1499;"), r"max_speed: is 1499 m/s.*reaches 1500 m/s"),
    (medium("max_speed = 1500; q = 5;") | AUTOMATIC, r"max_speed: .*not stable.*raise it"),
    (AUTOMATIC | {"output": "{ maps = { frequencies = [99]; }; }"}, "frequencies.*99 Hz.*95.6"),
    ({"time": "{ dt = 1e-3; duration = 1e300; }"}, r"time\.duration.*2\^53"),
    ({"medium": "{ speed = 1.5; }"}, "km/s"),
    ({"grid": "{ nx = 1000000; ny = 1000000; dx = 10; }"}, "grid.*memory.*at least 30 ranks"),
    ({"grid": "{ nx = 48; ny = 1; dx = 10; }"}, r"grid\.ny.*at least 2"),
    ({"sources": "( { x = 470.001; y = 0; frequency = 9; } )"}, r"sources\[0\].*outside the grid"),
    ({"receivers": "( { x = 0; y = -1; } )"}, r"receivers\[0\].*outside.*No receiver"),
    (source("frequency = 9; amplitude = 1e35;"), "amplitude.*float32"),
    (medium(shapes=f'{{ {DISC} obstacle = "rigid"; }}'), "inside an obstacle"),
    (medium(shapes='{ type = "layer"; top = 0; obstacle = "free"; }'), "whole grid"),
    (medium("q = 0.5;"), r"medium\.q.*too strong"),
    (
        medium(
            shapes=f'{{ {DISC} q = {{ type = "gradient"; value = 150; gradient = [0, -1]; }}; }}'
        ),
        r"shapes\[0\]\.q.*node \(17, 15\).*is 0;",
    ),
    (
        {"output": "{ snapshot_every = 9; snapshot_window = { from = [1, 1]; to = [9, 99]; }; }"},
        "no node",
    ),
    ({"output": "{ maps = { frequencies = [500]; }; }"}, "frequencies.*500 Hz"),
]


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize(("groups", "cause"), REFUSED)
def test_refusals_name_the_place_and_change_nothing(wavesim, config, command, groups, cause):
    path = config(**groups)
    assert re.search(rf"sim\.cfg:\d+: .*{cause}", wavesim(command, path, status=2).stderr)
    assert list(wavesim.folder.iterdir()) == [path]


def test_run_refuses_what_check_only_warns_of(wavesim, config):
    path = config(
        grid="{ nx = 180000; ny = 180000; dx = 10; }", scheme='{ precision = "float64"; }'
    )
    if not any("memory" in warning for warning in wavesim.json("check", path)["warnings"]):
        pytest.skip("this machine has the memory")
    assert "does not fit in memory" in wavesim("run", path, status=2, timeout=20).stderr


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0, -1.0])
def test_a_bad_value_in_a_file_is_located(wavesim, config, value):
    speed = np.full((40, 48), 1500.0)
    speed[31, 7] = speed[39, 2] = value
    np.save(wavesim.folder / "c.npy", speed)
    message = wavesim("check", config(medium='{ speed = { file = "c.npy"; }; }'), status=2).stderr
    assert re.search(r"medium\.speed: .*c\.npy.*node \(7, 31\).*finite and positive", message)
    done = wavesim("check", config(initial='{ pressure = { file = "c.npy"; }; }'), status=None)
    assert ("node (7, 31)" in done.stderr) == (done.returncode == 2) == (not np.isfinite(value))


FINE = source("frequency = 8;")
CLOSED = {"boundary": '{ all = "periodic"; top = "rigid"; bottom = "rigid"; }'}
LONG = {"time": "{ steps = 1e6; }"}
SINE = source('wavelet = "sine"; frequency = 8;')
NOISE = 'wavelet = "noise"; band = [1, 8];'
RMS = {"output": "{ maps = { rms = true; }; }"}
SETTLED = {"time": "{ duration = 5; }"}
WARNED = [
    (source("frequency = 40;"), r"grid\.dx: .*traces wrong by about \d+%; a spacing of [\d.]+ m"),
    (
        AUTOMATIC | {"output": "{ snapshot_every = 9; }"} | source("frequency = 15;"),
        r"time\.dt: .*snapshots wrong by about \d+%; a dt of",
    ),
    (source("frequency = 8; delay = 0;"), "delay: .*cuts off its start"),
    (AUTOMATIC | {"output": "{ trace_every = 7; }"}, "nearly aliases.*not be corrected.*6 or less"),
    ({"output": "{ trace_every = 26; }"}, "trace_every.*aliases.*use 25 or less"),
    (medium(shapes='{ type = "layer"; top = 1e6; q = 9; }'), "covers no node"),
    ({"receivers": "( { x = 50; y = 0; } )"}, "on a free side.*only zeros"),
    ({"sources": "( { x = 55; y = 0; frequency = 8; } )"}, "emits nothing"),
    ({"sources": None}, "stay zero"),
    ({"shots": "{ count = 2; }"}, "all shots are the same"),
    ({"shots": "{ count = 3; receiver_step = [0, -50]; }"}, "^shot 2: .*only zeros"),
    (listed("", *["source_shift = [0, -150];"] * 20), "^shot 1: .*emits nothing"),
    (listed(*[""] * 7, FASTER.replace("20", "40"), "", ""), "traces wrong"),
    ({"output": "{ maps = { peak = true; start = 9; }; }"}, "after the run's end"),
    (CLOSED | medium("q = 20; q_band = [0.001, 20];"), "met only within"),
    (SINE | RMS, r"too short for a steady value.*Run for at least 1\.\d+ s"),
    (SINE | RMS | CLOSED, "have no steady value"),
    (SINE | RMS | CLOSED | medium("q = 9;") | SETTLED, "rms: .*mean pressure grow"),
    (SINE | RMS | SETTLED | {"boundary": '{ top = "free"; bottom = "rigid"; }'}, "only slowly"),
    (RMS | source(f"{NOISE} duration = 9;") | {"time": "{ duration = 19; }"}, "stops at 9 s, so"),
    (RMS | source(f"{NOISE} duration = 0.2;"), "source is too short for a steady value"),
]


@pytest.mark.parametrize(("groups", "cause"), WARNED)
def test_warnings(wavesim, config, groups, cause):
    (warning,) = wavesim.json("check", config(**FINE | groups))["warnings"]
    assert re.search(cause, warning)


def test_run_warns_too(wavesim, config):
    assert "traces wrong" in wavesim("run", config(**source("frequency = 40;"))).stderr


@pytest.mark.parametrize(
    "groups",
    [
        CLOSED | LONG,
        {"output": "{ trace_every = 25; }"},
        RMS,
        SINE | RMS | {"time": "{ duration = 2; }"},
        medium("q = 20; q_band = [0.001, 20];"),
    ],
)
def test_no_needless_warning(wavesim, config, groups):
    assert wavesim.json("check", config(**FINE | groups))["warnings"] == []


@pytest.mark.parametrize(
    "example",
    [path for path in EXAMPLES if "reconstruction" not in path.stem],  # test_arrays.py runs that
    ids=lambda path: path.stem,
)
def test_the_examples_are_valid(wavesim, example):
    """Snapshots keep the error of the time steps, and the tank rings for 50,000 periods."""
    expected = "traces" if example.stem == "long-tank" else "snapshots"
    warnings = wavesim.json("check", example)["warnings"]
    assert [warning for warning in warnings if f"make the {expected} wrong" not in warning] == []
