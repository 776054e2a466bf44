"""wavesim.forward: its bits, its shapes, and the arrays that it takes."""

import pickle
import subprocess

import numpy as np
import pytest
from problems import (
    DT,
    MAPS,
    NX,
    NY,
    SAMPLES,
    assert_same_bits,
    convert,
    every_backend,
    every_kind,
    needs_cuda,
    run_python,
    small_model,
    small_survey,
    to_numpy,
)

import wavesim
from wavesim import _native

# Keywords of Acoustic, and the same in a config's groups.
SETTINGS = {
    "defaults": ({}, {}),
    "sides": (
        {"boundary": {"all": "rigid", "top": "free", "left": {"absorption": 0.3}}},
        {"boundary": 'all = "rigid"; top = "free"; left = { absorption = 0.3; };'},
    ),
    "periodic": (
        {"boundary": {"left": "periodic", "right": "periodic", "width": 9}, "spacing": (10, 12)},
        {"boundary": 'left = "periodic"; right = "periodic"; width = 9;', "grid": "dy = 12.0;"},
    ),
    "scheme": (
        {"order": 4, "weights": "optimized", "time_correction": "off", "max_speed": 4000},
        {
            "scheme": 'order = 4; weights = "optimized"; time_correction = "off";',
            "medium": "max_speed = 4000.0;",
        },
    ),
    "loss": (
        {"density": 1300, "q": 40.1, "q_frequency": 10, "q_band": (3, 40)},
        {"medium": "density = 1300.0; q = 40.1; q_frequency = 10.0; q_band = [3.0, 40.0];"},
    ),
}


@every_backend
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("case", SETTINGS)
def test_bits_of_the_command(tmp_path, backend, dtype, case):
    h5py = pytest.importorskip("h5py")
    keywords, settings = SETTINGS[case]
    speed, wavelet = small_model(dtype=dtype).speed, wavesim.ricker(12.0, SAMPLES, DT)
    np.save(tmp_path / "speed.npy", speed)
    np.save(tmp_path / "wavelet.npy", wavelet)
    groups = {
        "grid": "dx = 10.0;",
        "time": f"duration = {(SAMPLES - 1) * DT!r};",
        "scheme": f'precision = "{dtype}";',
        "medium": 'speed = { file = "speed.npy"; };',
        "boundary": "",
        "output": f"trace_interval = {DT};",
    }
    (tmp_path / "a.cfg").write_text(
        "".join(f"{name} = {{ {text} {settings.get(name, '')} }};" for name, text in groups.items())
        + 'sources = ( { x = 63.0; y = 50.0; wavelet = "file"; file = "wavelet.npy";'
        + f" rate = {1 / DT!r}; }} );"
        + "receivers = ( { points = ([30.0, 20.0], [124.5, 13.2]); } );"
    )
    subprocess.run([_native.COMMAND, "run", "a.cfg"], cwd=tmp_path, check=True)
    model = wavesim.Acoustic(speed, **{"spacing": 10} | keywords)
    survey = wavesim.Survey([[[63, 50]]], [[30, 20], [124.5, 13.2]], wavelet, DT)
    with h5py.File(tmp_path / "a.h5") as result:
        assert_same_bits(wavesim.forward(model, survey, backend=backend)[0], result["traces"][:])


@every_kind
def test_results_are_of_the_kind_that_went_in(kind):
    model, survey = small_model(MAPS, dtype=np.float32), small_survey()
    survey = survey.replace(wavelet=survey.wavelet.astype(np.float32), receivers=[[30, 20]])
    expected = wavesim.forward(model, survey, backend="cpu")
    speed = convert(model.speed, kind)
    others = {name: convert(getattr(survey, name), kind) for name in ("sources", "wavelet")}
    others["receivers"] = convert([[30, 20]], kind)
    for traces in (
        wavesim.forward(model.replace(speed=speed), survey),
        wavesim.forward(model.replace(q=convert(model.q, kind)), survey),
        wavesim.forward(model, survey.replace(**others)),
    ):
        assert type(traces) is type(speed)
        assert getattr(traces, "device", None) == getattr(speed, "device", None)
        assert_same_bits(traces, expected)


@every_kind
def test_any_strides_and_types(kind):
    speed = small_model().speed.round().astype(np.float32)
    profile = np.linspace(1000, 2000, NY, dtype=np.float32)[:, None]
    model, survey = small_model(speed=speed, density=profile.repeat(NX, 1)), small_survey()
    expected = wavesim.forward(model, survey)
    for view in (
        convert(speed.T.copy(), kind).T,
        convert(speed.repeat(2, 1), kind)[:, ::2],
        convert(np.vstack([speed, speed]), kind)[NY:],
        convert(speed.astype(np.int32), kind),
    ):
        changed = model.replace(speed=view, density=convert(profile, kind))
        assert_same_bits(wavesim.forward(changed, survey), expected)


def test_lists_and_foreign_byte_order():
    model, survey = small_model(), small_survey()
    expected = wavesim.forward(model, survey)
    as_lists = survey.replace(sources=survey.sources.tolist(), wavelet=survey.wavelet.tolist())
    for speed in model.speed.tolist(), model.speed.astype(">f8"), model.speed[::-1].copy()[::-1]:
        assert_same_bits(wavesim.forward(model.replace(speed=speed), as_lists), expected)


def test_masked_array_with_nothing_masked():
    model, survey = small_model(), small_survey()
    unmasked = model.replace(speed=np.ma.masked_invalid(model.speed))
    assert_same_bits(wavesim.forward(unmasked, survey), wavesim.forward(model, survey))


def test_tensor_whose_negation_is_pending():
    torch = pytest.importorskip("torch")
    model, survey = small_model(), small_survey()
    view = torch._neg_view(torch.tensor(-survey.wavelet))  # as the imaginary part of a conjugate is
    assert_same_bits(
        wavesim.forward(model, survey.replace(wavelet=view)), wavesim.forward(model, survey)
    )


def test_settings_are_copied():
    wall, spacing, band = {"absorption": 0.3}, np.array([10.0, 11.0]), [4.0, 35.0]
    boundary = {"top": "free", "left": wall}
    model = small_model(MAPS, boundary=boundary, spacing=spacing, q_band=band)
    expected = wavesim.forward(model, small_survey())
    boundary["top"], wall["absorption"], spacing[0], band[0] = "rigid", 0.9, 12, 8
    assert_same_bits(wavesim.forward(model.replace(speed=model.speed), small_survey()), expected)


def test_shared_wavelets_and_receivers():
    model, wavelet = small_model(), wavesim.ricker(12.0, SAMPLES, DT)
    survey = small_survey(wavelet=wavelet)
    expected = wavesim.forward(model, survey)
    assert expected.shape == survey.shape == (2, SAMPLES, 5)
    for changes in (
        {"wavelet": wavelet[None, :, None]},
        {"wavelet": np.tile(wavelet[:, None], (2, 1, 2))},
        {"receivers": [survey.receivers] * 2},
    ):
        assert_same_bits(wavesim.forward(model, survey.replace(**changes)), expected)


@every_kind
def test_choosing_shots(kind):
    model, survey = small_model(dtype=np.float32), small_survey(4)
    receivers = survey.receivers + 0.5 * np.arange(4)[:, None, None]
    survey = survey.replace(receivers=receivers, wavelet=convert(survey.wavelet, kind))
    whole = to_numpy(wavesim.forward(model, survey))
    mask = np.array([True, False, False, True])
    choices = [(shots, shots) for shots in (slice(1, 3), slice(None, None, -2), [3, 0, 3], mask)]
    for shots, index in [*choices, (-1, [3]), (convert([2, 1], kind), [2, 1])]:
        assert len(survey[shots]) == len(whole[index])
        assert_same_bits(wavesim.forward(model, survey[shots]), whole[index])
    assert [len(shot) for shot in survey] == [1, 1, 1, 1]


@every_backend
@pytest.mark.parametrize("max_speed", [None, 3500.0])
def test_batch_of_models_equals_single_ones(backend, max_speed):
    batch = small_model(MAPS, dtype=np.float32, models=(3,), max_speed=max_speed)
    speed = batch.speed * np.float32([1, 1.6, 1])[:, None, None]  # the second needs a shorter step
    batch, survey = batch.replace(speed=speed, q=batch.q[0]), small_survey()
    singles = [batch.replace(speed=speed[i], density=batch.density[i]) for i in range(3)]
    expected = np.stack([wavesim.forward(model, survey, backend="cpu") for model in singles])
    assert_same_bits(wavesim.forward(batch, survey, backend=backend), expected)


def test_any_map_may_make_the_batch():
    model, survey = small_model(), small_survey()
    batch = model.replace(q=np.array([20.0, 50.0])[:, None, None])
    assert batch.shape == (2, NY, NX)
    expected = np.stack([wavesim.forward(model.replace(q=q), survey) for q in (20, 50)])
    assert_same_bits(wavesim.forward(batch, survey), expected)


@pytest.mark.parametrize(
    "kind", ["numpy", "torch-cpu", pytest.param("torch-cuda", marks=needs_cuda)]
)
def test_changes_in_place(kind):
    plain, survey = small_model(), small_survey()
    expected = wavesim.forward(
        plain.replace(speed=plain.speed * 1.125), survey.replace(wavelet=survey.wavelet * 2)
    )
    sources = convert(survey.sources, kind)
    model = plain.replace(speed=convert(plain.speed, kind))
    survey = survey.replace(sources=sources, wavelet=convert(survey.wavelet, kind))
    wavesim.forward(model, survey)
    for array, factor in (model.speed, 1.125), (survey.wavelet, 2), (sources, 0.5):
        (array if kind == "numpy" else array.data)[...] *= factor
    assert_same_bits(wavesim.forward(model, survey), expected)
    assert not survey.sources.flags.writeable


@needs_cuda
@pytest.mark.parametrize("kind", ["torch-cuda", "cupy"])
def test_callers_stream(kind):
    """The speed is still being computed, on a stream that the default one does not wait for."""
    model, survey = small_model(dtype=np.float32), small_survey()
    expected = wavesim.forward(model, survey, backend="cpu")
    speed, busy = convert(model.speed / 2, kind), convert(np.zeros((4096, 4096)), kind)
    library = pytest.importorskip(kind.partition("-")[0])
    if kind == "cupy":
        stream = library.cuda.Stream(non_blocking=True)
    else:
        stream = library.cuda.stream(library.cuda.Stream())
    with stream:
        wavesim.forward(model.replace(speed=speed + 900), survey)  # opens the solver
        for _ in range(20):
            busy = busy @ busy
        speed *= 2
        assert_same_bits(wavesim.forward(model.replace(speed=speed), survey), expected)


def test_pickling():
    model, survey = small_model(MAPS), small_survey()
    copies = pickle.loads(pickle.dumps((model, survey)))
    linear = wavesim.linearize(model, survey)
    assert_same_bits(wavesim.forward(*copies), linear.traces)
    gradients = linear.adjoint(linear.traces)
    unpickled = pickle.loads(pickle.dumps(gradients))
    for name in *MAPS, "wavelet":
        assert_same_bits(unpickled[name], gradients[name])


def test_ricker():
    wavelet = wavesim.ricker(10.0, 301, 1e-3)
    assert wavelet.argmax() == 150 and wavelet.max() == 1 and abs(wavelet.sum()) < 1e-6
    assert np.abs(np.fft.rfft(wavelet, 1000)).argmax() == 10
    assert wavesim.ricker(10.0, 301, 1e-3, delay=0.2).argmax() == 200


def test_numpy_is_the_only_import():
    script = """
import sys, wavesim
model = wavesim.Acoustic([[1500.0] * 20] * 20, 10)
survey = wavesim.Survey([[[50, 50]]], [[90, 90]], wavesim.ricker(15, 99, 2e-3), 2e-3)
linear = wavesim.linearize(model, survey)
linear.adjoint(linear.traces)
print(*{"torch", "cupy", "jax", "scipy", "matplotlib", "h5py"} & set(sys.modules))
"""
    assert run_python("-c", script).strip() == ""


@pytest.mark.parametrize("spacing", [3.612, 12.7, 33.3])
def test_float32_position_on_the_last_node(spacing):
    model = small_model(spacing=spacing, boundary={"width": 8})
    exact = np.array([[[(NX - 1) * spacing, (NY - 1) * spacing]]])
    rounded = exact.astype(np.float32)
    rounded = np.where(rounded > exact, rounded, np.nextafter(rounded, np.float32(np.inf)))

    def traces(point):
        wavelet = wavesim.ricker(8.0, SAMPLES, DT)
        return wavesim.forward(model, small_survey(sources=point, receivers=point, wavelet=wavelet))

    assert_same_bits(traces(rounded), traces(exact))
    with pytest.raises(wavesim.InputError, match="is outside the grid"):
        traces(exact * (1 + 3e-7))
