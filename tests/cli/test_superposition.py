"""Without the twin, one wrong number still leaves no more than a trace in the result."""

import h5py
import numpy as np
import pytest
from runs import answer, event_summaries, outputs

NO_TWIN = '{ twin = "off"; }'
NOISE = '{ type = "random"; mean = 0; deviation = 1; correlation_length = 30; }'
MODEL = {
    "initial": f"{{ pressure = {NOISE}; }}",
    "output": "{ snapshot_every = 8; maps = { peak = true; rms = true; }; }",
    "sentinels": NO_TWIN,
}
SURVEY = {"shots": "( { }, { source_shift = [20, 0]; } )"}
HIGH_BITS = (8, 13, 39, 50, 58)  # seeds that strike a high bit of the fraction
LOW_BITS = (2, 5, 15, 17)
LIMITS = {"float32": 1e-4, "float64": 1e-12}


def numbers_in(wavesim):
    with h5py.File(wavesim.folder / "sim.h5") as file:
        names = ("traces", "snapshots", "final", "peak", "rms")
        return {name: file[name][...].astype(float) for name in names}


def worst_error(found, clean):
    errors = [np.linalg.norm(found[n] - clean[n]) / np.linalg.norm(clean[n]) for n in clean]
    return np.nan_to_num(errors, nan=np.inf).max()


def strike(wavesim, command, run, faults):
    """The events and the worst error of the faults, and that error without superposition."""
    assert command.json(*run)["events"] == []
    clean, events, errors, unscreened = numbers_in(wavesim), [], [], []
    for fault in faults:
        found = command.json(*run, "--inject", fault)["events"]
        errors.append(worst_error(numbers_in(wavesim), clean))
        assert not found or errors[-1] == 0
        events += found
        if found and max(unscreened, default=0) < 1e-4:
            command(*run, "--inject", fault, "--set", "sentinels.superposition=false")
            unscreened.append(worst_error(numbers_in(wavesim), clean))
    return events, max(errors), max(unscreened)


@pytest.mark.parametrize("backend", ["reference", "cpu", "cuda"], indirect=True)
@pytest.mark.parametrize(
    ("precision", "groups"), [("float32", {}), ("float64", SURVEY)], ids=["single", "survey"]
)
def test_it_is_on_by_default_and_needed(wavesim, config, backend, precision, groups):
    path = config(
        scheme=f'{{ precision = "{precision}"; }}', time="{ steps = 90; }", **MODEL | groups
    )
    faults = [f"miscompute@{seed + 10}:{seed}" for seed in (1, 2, 3, 6, 7, *HIGH_BITS)]
    run = ("run", path, "--force", "--backend", backend)
    events, error, unscreened = strike(wavesim, wavesim, run, faults)
    assert error < LIMITS[precision] < unscreened
    assert ("superposition", "transient", "rollback") in event_summaries({"events": events})


def test_it_names_the_rank_of_a_split_grid(wavesim, ranks, config, backend):
    path = config(grid="{ nx = 40; ny = 120; dx = 10; }", time="{ steps = 90; }", **MODEL)
    faults = [f"miscompute@{seed + 10}:{seed}/2" for seed in HIGH_BITS]
    run = ("run", path, "--force", "--backend", backend)
    events, error, unscreened = strike(wavesim, ranks(3), run, faults)
    assert error < LIMITS["float32"] < unscreened
    assert {event["rank"] for event in events} == {2}


@pytest.mark.parametrize("every", [1, 67], ids=["added up", "too sparse for that"])
def test_a_wrong_sample_or_force(wavesim, config, backend, every):
    run = (
        "run",
        config(**MODEL),
        "--force",
        "--backend",
        backend,
        f"--set=output.trace_every={every}",
    )
    assert wavesim.json(*run)["events"] == []
    clean, caught = numbers_in(wavesim), 0
    for seed in range(12):
        caught += wavesim.json(*run, f"--inject=table@{70 + seed}:{seed}")["rollbacks"]
        assert worst_error(numbers_in(wavesim), clean) < LIMITS["float32"]
    assert caught >= 3


def test_a_fault_in_the_check_costs_only_a_replay(wavesim, config, backend):
    run = ("run", config(**MODEL), "--force", "--backend", backend)
    expected, events = wavesim.json(*run)["checksum"], set()
    for seed in range(10):
        report = wavesim.json(*run, f"--inject=check@100:{seed}")
        assert report["checksum"] == expected
        events |= set(event_summaries(report))
    assert events == {("superposition", "transient", "rollback")}


def test_the_twin_takes_its_place(wavesim, config):
    report = wavesim.json("run", config(sentinels='{ twin = "on"; }'))
    assert "superposition" not in report["sentinels"]
    assert not any("one-off" in words for words in report["unseen"])


@pytest.mark.parametrize("twin", ["on", "off"])
def test_snapshots_do_not_end_windows(wavesim, config, backend, twin):
    path = config(output="{ snapshot_every = 1; }", sentinels=f'{{ twin = "{twin}"; }}')
    report = wavesim.json("run", path, "--backend", backend, "--set", "sentinels.check_every=100")
    assert (report["windows"], len(outputs(wavesim)["snapshots"])) == (2, 201)


def test_a_window_holds_only_the_nodes_that_snapshots_keep(wavesim, config, backend):
    path = config(
        grid="{ nx = 600; ny = 600; dx = 10; }",
        output="{ snapshot_every = 1; snapshot_stride = 16; }",
        sentinels='{ twin = "off"; check_every = 200; }',
    )
    assert wavesim.json("run", path, "--backend", backend)["windows"] == 1
    kept = outputs(wavesim)
    assert kept["snapshots"][-1].any()
    assert kept["snapshots"][-1].tobytes() == kept["final"][::16, ::16].tobytes()


def test_a_stop_ends_a_window_early_on_a_verified_step(wavesim, config, backend):
    path = config(
        time="{ steps = 1e5; }",
        output="{ trace_every = 4; snapshot_every = 500; }",
        sentinels=NO_TWIN,
    )
    run = ("run", path, "--backend", backend, "--force")
    report = wavesim.json(*run, "--max-seconds", 1e-9, status=75)
    steps = report["steps_done"]
    assert (report["windows"], report["checkpoint_step"]) == (1, steps)
    assert 0 < steps <= 500  # the first segment ends by the first snapshot
    stopped = outputs(wavesim)
    assert report["checksum"] == wavesim.json(*run, "--set", f"time.steps={steps}")["checksum"]
    for name, array in outputs(wavesim).items():
        assert stopped[name][: len(array)].tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("every", "start"), [(2000, 5.7), (8, 0)], ids=["steps are repeated", "windows end as it fades"]
)
def test_a_late_fault_does_not_hide_behind_a_loud_start(wavesim, config, backend, every, start):
    maps = f"maps = {{ peak = true; rms = true; start = {start}; }};"
    path = config(
        time="{ dt = 3e-3; steps = 2000; }",
        medium="{ speed = 1500; q = 5; }",
        boundary='{ all = "free"; }',
        output=f"{{ snapshot_every = {every}; {maps} }}",
        sentinels=NO_TWIN,
    )
    run = ("run", path, "--force", "--backend", backend)
    assert wavesim.json(*run)["events"] == []
    clean = numbers_in(wavesim)
    for seed in HIGH_BITS:
        wavesim(*run, f"--inject=miscompute@1900:{seed}")
        assert worst_error(numbers_in(wavesim), clean) < LIMITS["float32"]


@pytest.mark.parametrize(
    ("output", "name"),
    [("snapshot_every = 600;", "snapshots"), ("maps = { rms = true; start = 1.7; };", "rms")],
    ids=["a lone snapshot", "a late map"],
)
@pytest.mark.parametrize(
    "groups",
    [{}, {"medium": "{ speed = 1500; q = 5; }", "boundary": '{ all = "free"; }'}],
    ids=["gone", "died away"],
)
def test_what_a_pulse_leaves_behind_is_exact(wavesim, config, backend, output, name, groups):
    path = config(
        time="{ dt = 3e-3; steps = 600; }", output=f"{{ {output} }}", sentinels=NO_TWIN, **groups
    )
    run = ("run", path, "--force", "--backend", backend)
    assert wavesim.json(*run)["events"] == []
    clean, caught = outputs(wavesim, keys=[name])[name], 0
    for seed in LOW_BITS:
        caught += wavesim.json(*run, f"--inject=miscompute@60:{seed}")["rollbacks"]
        assert outputs(wavesim, keys=[name])[name].tobytes() == clean.tobytes()
    assert caught > 0


def test_so_is_a_window_that_a_pulse_has_left_when_the_run_is_extended(wavesim, config, backend):
    window = "snapshot_window = { from = [0, 0]; to = [300, 290]; };"
    path = config(
        grid="{ nx = 600; ny = 30; dx = 10; }",
        time="{ dt = 3e-3; steps = 600; }",
        output=f"{{ snapshot_every = 600; {window} }}",
        sentinels=NO_TWIN,
    )
    run = ("run", path, "--force", "--backend", backend)
    expected, caught = answer(wavesim, *run)[1], 0
    for seed in LOW_BITS:
        fault = f"--inject=miscompute@60:{seed}"
        caught += wavesim.json(*run, "--set=time.steps=599", fault)["rollbacks"]
        assert answer(wavesim, "run", path, "--resume", "--backend", backend)[1] == expected
    assert caught > 0


@pytest.mark.parametrize(
    "groups",
    [
        {"output": "{ trace_every = 67; }"},
        {
            "grid": "{ nx = 1500; ny = 300; dx = 10; }",
            "time": "{ dt = 2e-3; steps = 3000; }",
            "sources": "( { from = [55, 105]; to = [14900, 905]; count = 2000; frequency = 10; } )",
        },
    ],
    ids=["sparse samples", "tables too large for a stretch"],
)
def test_slabs_keep_in_step_though_only_one_has_points(wavesim, ranks, config, backend, groups):
    path = config(**{"grid": "{ nx = 48; ny = 120; dx = 10; }"} | groups)
    expected = wavesim.json("run", path, "--backend", "cpu")["checksum"]
    report = ranks(2).json("run", path, "--backend", backend, "--force")
    assert (report["checksum"], report["events"]) == (expected, [])


@pytest.mark.parametrize(
    "groups",
    [
        {"boundary": '{ all = "rigid"; }'},
        {
            "medium": """{ speed = 1500; shapes = (
                { type = "rectangle"; from = [0, 0]; to = [470, 390]; obstacle = "rigid"; },
                { type = "rectangle"; from = [20, 20]; to = [450, 370]; speed = 1500; } ); }"""
        },
    ],
    ids=["a box", "a drawn room"],
)
def test_no_error_is_left_to_grow_in_a_closed_room(wavesim, config, backend, groups):
    path = config(time="{ dt = 3e-3; steps = 1500; }", sentinels=NO_TWIN, **groups)
    run = ("run", path, "--force", "--backend", backend)
    expected = answer(wavesim, *run)[1]
    for seed in LOW_BITS:
        assert answer(wavesim, *run, f"--inject=miscompute@200:{seed}")[1] == expected


DUCT = {
    "grid": "{ nx = 16; ny = 120; dx = 10; }",
    "time": "{ dt = 3e-3; steps = 1500; }",
    "boundary": '{ left = "periodic"; right = "periodic"; top = "rigid"; bottom = "absorbing"; }',
    "sources": "( { x = 50; y = 1100; frequency = 8; } )",
    "receivers": "( { x = 80; y = 900; } )",
    "sentinels": NO_TWIN,
}


def test_nor_in_a_narrow_duct_with_an_absorbing_end(wavesim, config, backend):
    run = ("run", config(**DUCT), "--force", "--backend", backend)
    expected = answer(wavesim, *run)[1]
    for seed in LOW_BITS:
        assert answer(wavesim, *run, f"--inject=miscompute@700:{seed}")[1] == expected


def test_the_first_rank_learns_of_a_duct_that_ends_in_the_last(wavesim, ranks, config, backend):
    run = ("run", config(**DUCT), "--force", "--backend", backend)
    expected = wavesim.json(*run)["checksum"]
    for seed in LOW_BITS[:2]:
        assert ranks(2).json(*run, f"--inject=miscompute@700:{seed}/1")["checksum"] == expected
