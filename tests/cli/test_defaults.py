"""What wavesim works out when a config leaves it out."""

import re

import h5py
import numpy as np
import pytest

AUTOMATIC = "{ steps = 200; }"
SINES = (
    '( { x = 200; y = 150; wavelet = "sine"; frequency = 8; },'
    '  { x = 90; y = 250; wavelet = "sine"; frequency = 11; } )'
)


def results(command, path, *names, options=()):
    command("run", path, "--force", *options)
    with h5py.File(path.with_suffix(".h5")) as result:
        return [result[name][...] for name in names]


@pytest.mark.parametrize(("dt", "order"), [(3.6e-3, 8), (3.8e-3, 6), (4.0e-3, 4), (4.7e-3, 2)])
def test_a_given_dt_gets_the_highest_order_that_is_stable(wavesim, config, dt, order):
    time = f"{{ dt = {dt}; steps = 50; }}"
    report = wavesim.json("check", config(time=time), "--no-stability-check")
    assert (report["order"], report["time_correction"]) == (order, False)
    paths = config(time=time), config("named.cfg", time=time, scheme=f"{{ order = {order}; }}")
    chosen, named = (wavesim.json("run", path)["checksum"] for path in paths)
    assert chosen == named


def test_the_order_allows_for_loss(wavesim, config):
    path = config(time="{ dt = 3.6e-3; steps = 9; }", medium="{ speed = 1500; q = 20; }")
    report = wavesim.json("check", path)
    assert report["order"] < 8
    assert (
        "stability limit"
        in wavesim("check", path, "--set", f"scheme.order={report['order'] + 2}", status=2).stderr
    )


@pytest.mark.parametrize(
    ("time", "setting", "corrects"),
    [
        (AUTOMATIC, "auto", True),
        (AUTOMATIC, "off", False),
        ("{ dt = 1e-3; steps = 9; }", "on", True),
    ],
)
def test_time_correction(wavesim, config, time, setting, corrects):
    report = wavesim.json(
        "check", config(time=time, scheme=f'{{ time_correction = "{setting}"; }}')
    )
    assert (report["order"], report["time_correction"]) == (8, corrects)


def test_max_speed_fixes_dt(wavesim, config):
    def dt(medium):
        return wavesim.json("check", config(time=AUTOMATIC, medium=f"{{ {medium} }}"))["dt"]

    bounded = {dt(f"max_speed = 2000; speed = {rest}") for rest in ("1500;", "1999.1; q = 50;")}
    assert bounded == {dt("speed = 2000;")}


def test_the_printed_defaults_repeat_the_run(wavesim, config):
    path = config(
        time="{ duration = 2; }",
        medium="{ speed = 1500; q = 12; }",
        initial='{ pressure = { type = "gaussian"; center = [300, 200]; width = 30; }; }',
        sources=SINES,
        output="{ maps = { rms = true; }; }",
    )
    report, text = wavesim.json("check", path), wavesim("check", path).stdout
    printed = dict(re.findall(r"(q_band|q_frequency|start) = ([^;]+);", text))
    settings = {
        "medium.q_band": printed["q_band"],
        "medium.q_frequency": printed["q_frequency"],
        "output.maps.start": printed["start"],
        "time.dt": report["dt"],
        "scheme.time_correction": "on",
    }
    options = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    names = "traces", "rms"
    np.testing.assert_equal(
        results(wavesim, path, *names, options=options), results(wavesim, path, *names)
    )


def test_a_constant_background_does_not_change_the_medium(wavesim, config):
    def fit(background):
        bell = f'type = "gaussian"; center = [240, 200]; width = 30; background = {background};'
        groups = {"medium": "{ speed = 1500; q = 30; }", "boundary": '{ all = "rigid"; }'}
        report = wavesim.json(
            "check", config(initial=f"{{ pressure = {{ {bell} }}; }}", sources=None, **groups)
        )
        return [*report["q_band"], report["q_frequency"]]

    assert fit(100) == pytest.approx(fit(0), rel=1e-6)


@pytest.mark.parametrize("sides", ["absorbing", "rigid", "periodic"])
def test_ranks_work_out_the_same(wavesim, ranks, config, sides):
    random = np.random.default_rng(1)
    np.save(wavesim.folder / "p.npy", random.normal(size=(385, 9)).cumsum(axis=0))
    np.save(wavesim.folder / "c.npy", random.uniform(1400, 1500, size=(385, 9)))
    path = config(
        grid="{ dx = 10; }",
        time="{ dt = 4e-3; steps = 20; }",
        medium='{ speed = { file = "c.npy"; }; q = 90; }',
        initial='{ pressure = { file = "p.npy"; }; }',
        boundary=f'{{ all = "{sides}"; width = 8; }}',
        sources=None,
        receivers="( { x = 40; y = 3000; } )",
    )
    one, three = (command.json("run", path, "--force") for command in (wavesim, ranks(3)))
    for key in ("checksum", "trace_error", "snapshot_error"):
        assert one[key] == three[key]


def test_neither_a_part_period_nor_another_sine_leaks_into_a_map(wavesim, config):
    path = config(sources=SINES, output="{ maps = { frequencies = [8, 11, 8]; }; }")
    start = wavesim.json("check", path)["maps_start"]
    (short,), (long,) = (
        results(wavesim, path, "amplitude", options=("--set", f"time.duration={start + extra}"))
        for extra in (0.41, 3)
    )
    assert np.abs(short - long).max() < 1e-3 * long.max()


@pytest.mark.parametrize("backend", ["reference", "cpu", "auto"])
def test_a_peak_map_starts_before_the_steady_ones(wavesim, config, backend):
    groups = {
        "time": "{ duration = 1.7; }",
        "sources": SINES.replace(")", ", { x = 300; y = 99; frequency = 9; amplitude = 9; } )"),
    }

    def maps(**wanted):
        settings = "".join(f"{name} = true;" for name in wanted)
        path = config(output=f"{{ maps = {{ {settings} }}; }}", **groups)
        return results(wavesim, path, *wanted, options=("--backend", backend))

    peak, rms = maps(peak=True, rms=True)
    np.testing.assert_equal([peak, rms], maps(peak=True) + maps(rms=True))
    assert peak[10, 30] > 10 * rms[10, 30] > 0


@pytest.mark.parametrize(("sweep", "lasts"), [(0, True), (1, False)])
def test_a_file_lasts_if_it_is_steady(wavesim, config, sweep, lasts):
    time = np.arange(1000) / 200
    np.save(wavesim.folder / "w.npy", np.sin(2 * np.pi * (5 + sweep * time) * time))
    sources = '( { x = 200; y = 150; wavelet = "file"; file = "w.npy"; rate = 200; } )'
    path = config(sources=sources, output="{ maps = { rms = true; }; }")
    starts = {
        wavesim.json("check", path, "--set", f"time.duration={t}")["maps_start"] for t in (1, 5)
    }
    assert [start > 0 for start in starts] == [lasts]


def hall(door):
    """Walls of obstacles around the source, with a door of that width."""
    return f"""{{ speed = 1500; shapes = (
        {{ type = "rectangle"; from = [60, 40]; to = [340, 260]; obstacle = "rigid"; }},
        {{ type = "rectangle"; from = [75, 55]; to = [325, 245]; speed = 1500; }},
        {{ type = "rectangle"; from = [320, 30]; to = [350, {30 + door}]; speed = 1500; }} ); }}"""


@pytest.mark.parametrize(
    ("wavelet", "maps"),
    [
        ('wavelet = "sine"; frequency = 12;', "frequencies = [5, 12];"),
        ('wavelet = "sine"; frequency = 12;', "rms = true;"),
        ('wavelet = "noise"; band = [4, 20];', "rms = true;"),
    ],
)
def test_maps_say_if_a_resonator_has_not_settled(wavesim, ranks, config, wavelet, maps):
    def is_too_short(command, medium):
        path = config(
            time="{ duration = 12; }",
            medium=medium,
            sources=f"( {{ x = 200; y = 150; {wavelet} }} )",
            output=f"{{ maps = {{ {maps} }}; }}",
        )
        return "too short for a steady value" in command("run", path, "--force").stderr

    assert is_too_short(wavesim, hall(door=40))
    assert is_too_short(ranks(2), hall(door=40))
    assert not is_too_short(wavesim, "{ speed = 1500; }")


def test_a_longer_restart_says_if_it_is_still_too_short(wavesim, config):
    wavesim("run", config(sources=SINES, output="{ maps = { rms = true; }; }"))
    assert "too short" in wavesim("restart", "sim.checkpoints", "--set", "time.steps=300").stderr


def test_a_pulse_has_its_own_maps_in_a_survey_with_a_sine(wavesim, config):
    groups = {
        "time": "{ duration = 3; }",
        "output": "{ maps = { start = 0; frequencies = [8]; }; }",
    }
    (alone,) = results(wavesim, config(**groups), "amplitude")
    (survey,) = results(
        wavesim, config(**groups, shots=f"( {{ }}, {{ sources = {SINES}; }} )"), "amplitude"
    )
    assert np.array_equal(survey[0], alone)


def test_the_peak_of_a_sine_is_not_said_to_be_wrong(wavesim, config):
    sine = '( { x = 200; y = 150; wavelet = "sine"; frequency = 12; } )'
    path = config(time="{ duration = 3; }", sources=sine, output="{ maps = { peak = true; }; }")
    report = wavesim.json("check", path)
    assert report["snapshot_error"] > 0.3
    assert report["warnings"] == []
