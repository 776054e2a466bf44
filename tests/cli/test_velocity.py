"""output.record: particle velocity at receivers. validation/ holds it to closed forms."""

import shutil

import h5py
import numpy as np
import pytest
from runs import checkpoints, outputs

TRACES = ("traces", "traces_vx", "traces_vy")
RECORD = 'record = ["pressure", "velocity"];'
LAYER = '{ type = "layer"; top = 233; speed = 1900; density = 2100; }'
# A file that begins with a jump has a lead-in, which the first receiver hears.
CLICK = '{ x = 205; y = 150; wavelet = "file"; file = "click.npy"; rate = 60; }'
SCENE = {
    "time": "{ steps = 150; }",
    "medium": f"{{ speed = 1500; density = 1000; shapes = ({LAYER}); }}",
    "sources": f"( {CLICK} )",
    "receivers": "( { points = ([243, 171], [100, 200], [333, 236], [900, 50], [120, 0]); } )",
    "output": f"{{ {RECORD} trace_every = 2; }}",
}
BUMP = '{ pressure = { type = "gaussian"; center = [250, 200]; width = 40; }; }'
UNCORRECTED = {"time": "{ dt = 2e-3; steps = 150; }"}


@pytest.fixture
def scene(config, tmp_path):
    np.save(tmp_path / "click.npy", [1.0, 0.5, -0.5, -1.0])
    return lambda **groups: config(**SCENE | groups)


def traces(wavesim, name="sim.h5"):
    return np.array([outputs(wavesim, name, TRACES)[key] for key in TRACES])


def run(wavesim, path, *options):
    assert wavesim.json("run", path, "--force", *options)["events"] == []
    return traces(wavesim)


@pytest.fixture(params=[{}, UNCORRECTED], ids=["corrected", "uncorrected"])
def whole(request, wavesim, scene):
    """The traces of an undisturbed run, which is kept as whole.h5."""
    wavesim("run", scene(initial=BUMP, **request.param), "--output", "whole.h5")
    return traces(wavesim, "whole.h5")


@pytest.mark.parametrize("groups", [{}, UNCORRECTED])
def test_the_pressure_keeps_its_bits(wavesim, scene, groups):
    found = run(wavesim, scene(**groups))
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert [result[name].attrs["units"] for name in TRACES] == ["Pa", "m/s", "m/s"]
        assert result["traces_vx"].dims[0][0].name == "/time"
    wavesim("run", scene(output="{ trace_every = 2; }", **groups), "--force")
    alone = outputs(wavesim, keys=TRACES)
    assert list(alone) == ["traces"] and np.array_equal(alone["traces"], found[0])


def test_dead_receivers_and_a_free_side(wavesim, scene):
    done = wavesim("run", scene())
    assert "free side" not in done.stderr
    live = traces(wavesim).any(axis=1)
    assert live[:, :3].all() and not live[:, 3].any() and list(live[:, 4]) == [False, False, True]


@pytest.mark.parametrize("every", [7, 40])
def test_sparse_samples_are_those_of_every_step(wavesim, scene, every):
    dense = run(wavesim, scene(**UNCORRECTED), "--set=output.trace_every=1")
    sparse = run(wavesim, scene(**UNCORRECTED), f"--set=output.trace_every={every}")
    assert np.array_equal(sparse, dense[:, ::every])


def test_the_lead_in_is_integrated_too(wavesim, scene):
    early = run(wavesim, scene(**UNCORRECTED))
    delayed = f"( {CLICK.replace('}', 'delay = 0.4; }')} )"
    late = run(wavesim, scene(sources=delayed, **UNCORRECTED), "--set=time.steps=350")
    assert abs(early[1, 0, 0]) > 0.005 * abs(late[1]).max()
    assert np.allclose(early[1:], late[1:, 100:], rtol=0, atol=1e-4 * abs(late[1]).max())


@pytest.mark.parametrize("groups", [{}, UNCORRECTED])
def test_an_initial_pressure_starts_at_rest(wavesim, scene, groups):
    found = run(wavesim, scene(initial=BUMP, sources=None, **groups))
    assert abs(found[1:, 0]).max() < 1e-6 * abs(found[1:]).max()


def test_a_long_record_is_corrected_alike(wavesim, scene):
    """One of over 65,536 samples goes through a scratch file."""
    duct = {"grid": "{ nx = 48; ny = 1; dx = 10; }", "medium": "{ speed = 1500; density = 1000; }"}
    path = scene(
        boundary='{ top = "periodic"; bottom = "periodic"; }',
        sources=f"( {CLICK.replace('150', '0')} )",
        receivers="( { x = 243; y = 0; } )",
        output=f"{{ {RECORD} }}",
        **duct,
    )
    short, long = run(wavesim, path), run(wavesim, path, "--set=time.steps=66000")
    assert np.allclose(long[1, :151], short[1], rtol=0, atol=1e-5 * abs(short[1]).max())


@pytest.mark.parametrize("backend", ["reference", "cpu", "cuda"], indirect=True)
def test_every_backend_gives_the_same_bits(wavesim, whole, backend):
    options = ("--backend", backend, "--threads", 2, "--set=sentinels.check_every=13")
    assert np.array_equal(run(wavesim, "sim.cfg", *options), whole)


def test_ranks_give_the_same_bits_across_a_restart(wavesim, ranks, whole):
    ranks(2)("run", "sim.cfg", "--stop-after", 61, status=75)
    ranks(3)("restart", "sim.checkpoints")
    wavesim("compare", "sim.h5", "whole.h5")


@pytest.mark.parametrize("order", [2, 8])
def test_ranks_share_fluxes_at_every_row(wavesim, ranks, scene, order):
    """Slabs are as thin as they may be, with an interface at a cut and walls that absorb."""
    rows = 3 * (order // 2 + 4)
    layer = f'{{ type = "layer"; top = {rows // 3 * 10 - 3}; density = 2100; }}'
    line = f"from = [103, 0]; to = [103, {rows * 10 - 10}]; count = {3 * rows};"
    path = scene(
        grid=f"{{ nx = 24; ny = {rows}; dx = 10; }}",
        scheme=f"{{ order = {order}; }}",
        medium=f"{{ speed = 1500; density = 1000; shapes = ({layer}); }}",
        boundary="{ all = { absorption = 0.5; }; }",
        sources='( { x = 52; y = 2; frequency = 15; kind = "force"; direction = [1, 2]; } )',
        receivers=f"( {{ {line} }} )",
    )
    wavesim("run", path, "--output", "whole.h5")
    ranks(3)("run", path)
    wavesim("compare", "sim.h5", "whole.h5")


def test_a_run_goes_on_is_extended_and_goes_back(wavesim, whole):
    keep = ("--set=checkpoint.every_steps=25", "--set=checkpoint.keep=9")
    wavesim("run", "sim.cfg", "--set=time.steps=101", "--stop-after", 33, *keep, status=75)
    wavesim("info", "sim.h5")
    wavesim("restart", "sim.checkpoints")
    wavesim("restart", "sim.checkpoints", "--set=time.steps=150")
    assert np.array_equal(traces(wavesim), whole)
    wavesim("restart", checkpoints(wavesim)[2], "--force")
    wavesim("compare", "sim.h5", "whole.h5")


@pytest.mark.parametrize("step", [60, 61])
def test_a_new_result_goes_on_from_a_checkpoint(wavesim, whole, step):
    wavesim("run", "sim.cfg", "--stop-after", step, status=75)
    wavesim("restart", "sim.checkpoints", "--output", "b.h5", "--stop-after", 90, status=75)
    wavesim("restart", "b.checkpoints", "--output", "c.h5")
    wavesim("restart", "b.checkpoints")
    assert np.array_equal(traces(wavesim, "b.h5"), whole[:, (step + 1) // 2 :])
    assert np.array_equal(traces(wavesim, "c.h5"), whole[:, 45:])


@pytest.mark.parametrize("receiver_step", [0, 15])
def test_a_shot_of_a_survey_has_the_bits_that_it_has_alone(wavesim, scene, receiver_step):
    shots = f"{{ count = 3; source_step = [-20, 0]; receiver_step = [{receiver_step}, 0]; }}"
    wavesim("run", scene(shots=shots), "--stop-after", 45, status=75)
    wavesim("run", "sim.cfg", "--resume")
    wavesim("info", "sim.h5")
    survey = traces(wavesim)
    points = [(243, 171), (100, 200), (333, 236), (900, 50), (120, 0)]
    moved = ", ".join(f"[{x + 2 * receiver_step}, {y}]" for x, y in points)
    alone = scene(
        sources=f"( {CLICK.replace('205', '165')} )", receivers=f"( {{ points = ({moved}); }} )"
    )
    assert np.array_equal(survey[:, 2], run(wavesim, alone))


def test_an_aperture_gives_the_whole_grids_velocity(wavesim, scene):
    groups = {"shots": "{ count = 2; source_step = [20, 0]; }"}
    groups["sources"] = "( { x = 205; y = 150; frequency = 15; } )"
    groups["receivers"] = "( { points = ([243, 171], [333, 236]); } )"
    wide = run(wavesim, scene(grid="{ nx = 90; ny = 40; dx = 10; }", **groups))
    narrow = run(wavesim, "sim.cfg", "--set=grid.aperture=150")
    assert not np.array_equal(wide, narrow)
    assert np.allclose(narrow[1:], wide[1:], rtol=0, atol=2e-3 * abs(wide[1:]).max())


@pytest.mark.parametrize("fault", ["derived@70:2", "derived@150:4", "flip@90"])
def test_a_fault_is_mended(wavesim, whole, fault):
    report = wavesim.json("run", "sim.cfg", "--inject", fault, "--set=checkpoint.every_steps=25")
    assert len(report["events"]) == 1
    assert np.array_equal(traces(wavesim), whole)


def test_info_and_compare_cover_the_velocity(wavesim, whole):
    described = wavesim.json("info", "whole.h5")["datasets"]
    assert described["/traces_vx"] == described["/traces_vy"] == described["/traces"]
    shutil.copy(wavesim.folder / "whole.h5", wavesim.folder / "edited.h5")
    with h5py.File(wavesim.folder / "edited.h5", "r+") as result:
        result["traces_vy"][20, 1] += 1
    assert "/traces_vy does not match" in wavesim("info", "edited.h5", status=1).stderr
    first = wavesim.json("compare", "edited.h5", "whole.h5", status=1)["first_difference"]
    assert (first["dataset"], first["step"], first["receiver"]) == ("/traces_vy", 40, 1)
    wavesim("run", "sim.cfg", "--set=output.record=pressure")
    assert (
        "only whole.h5 has /traces_vx" in wavesim("compare", "sim.h5", "whole.h5", status=1).stdout
    )


def test_a_damaged_velocity_is_not_continued(wavesim, scene):
    wavesim("run", scene(**UNCORRECTED), "--stop-after", 80, status=75)
    with h5py.File(wavesim.folder / "sim.h5", "r+") as result:
        result["traces_vx"][20, 1] += 1
    assert "velocity do not match" in wavesim("restart", "sim.checkpoints", status=2).stderr


def test_another_density_is_another_model(wavesim, scene):
    path = scene(medium="{ speed = 1500; density = 1000; }")
    wavesim("run", path, "--stop-after", 80, status=75)
    done = wavesim("run", path, "--resume", "--set=medium.density=2000", status=2)
    assert "another model" in done.stderr


def test_a_commit_lies_in_one_disk_sector(wavesim, scene):
    wavesim("run", scene())
    with h5py.File(wavesim.folder / "sim.h5") as result:
        commits = result["run/commits"]
        end = commits.id.get_offset() + commits.nbytes
        assert result["steps_done"].id.get_offset() // 512 == (end - 1) // 512


def test_a_users_dataset_of_the_same_name_is_left_alone(wavesim, config):
    wavesim("run", config())
    with h5py.File(wavesim.folder / "sim.h5", "r+") as result:
        result["traces_vx"] = result["intensity"] = [1, 2]
    wavesim("restart", "sim.checkpoints", "--set=time.steps=210")
    assert "/traces_vx" not in wavesim.json("info", "sim.h5")["datasets"]
    assert list(outputs(wavesim, keys=["intensity"])["intensity"]) == [1, 2]


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ({"medium": "{ speed = 1500; }"}, "output.record: needs the medium's density"),
        ({"receivers": None}, "there are none"),
        ({"output": '{ record = ["pressure", "velocty"]; }'}, "velocity"),
        ({"output": "{ record = []; }"}, "is empty"),
        ({"output": "{ record = 1; }"}, "expected a string"),
    ],
)
def test_mistakes_are_named(wavesim, scene, groups, words):
    assert words in wavesim("check", scene(**groups), status=2).stderr
