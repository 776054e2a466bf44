"""wavesim.forward under torch.autograd, against wavesim.linearize."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from problems import (
    MAPS,
    NY,
    assert_close,
    assert_same_bits,
    convert,
    every_device,
    needs_cuda,
    noise,
    small_model,
    small_survey,
)

import wavesim
from wavesim import _solver

torch = pytest.importorskip("torch")


def leaf(array, device):
    return convert(array, f"torch-{device}").requires_grad_()


def energy_gradients(model, survey):
    """Those of the sum of the squared traces."""
    linear = wavesim.linearize(model, survey)
    return linear.adjoint(2 * linear.traces)


def energy(model, survey, **options):
    return wavesim.forward(model, survey, **options).square().sum()


@every_device
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("models", [(), (2,)])
def test_every_parameter(device, dtype, models):
    model, survey = small_model(MAPS, dtype=dtype, models=models), small_survey()
    maps = {name: leaf(getattr(model, name), device) for name in MAPS}
    wavelet = leaf(survey.wavelet, "cpu")  # in float64, wherever the maps are
    energy(model.replace(**maps), survey.replace(wavelet=wavelet)).backward()
    expected = energy_gradients(model, survey)
    for name in MAPS:
        assert_same_bits(maps[name].grad, expected[name])
    assert_same_bits(wavelet.grad, expected["wavelet"].astype(np.float64))


@every_device
def test_broadcast_inputs(device):
    given = {"density": np.linspace(1200, 1700, NY)[:, None], "q": np.array(40.0)}
    model, survey = small_model(MAPS, models=(2,), **given), small_survey()
    survey = survey.replace(wavelet=survey.wavelet[:, :, :1])
    maps = {name: leaf(value, device) for name, value in given.items()}
    wavelet = leaf(survey.wavelet, device)
    energy(model.replace(**maps), survey.replace(wavelet=wavelet)).backward()
    expected = energy_gradients(model, survey)
    for name, tensor in (maps | {"wavelet": wavelet}).items():
        assert_close(tensor.grad, expected[name], 1e-12)


@every_device
def test_through_other_operations(device):
    """The residual of a plain sum has strides of zero, and the speed is a transposed view."""
    model, survey = small_model(), small_survey()
    slowness = leaf(1 / model.speed.T, device)
    wavesim.forward(model.replace(speed=(1 / slowness).T), survey).mul_(3).sum().backward()
    expected = wavesim.linearize(model, survey).adjoint(np.full(survey.shape, 3))["speed"]
    assert_close(slowness.grad.T, -expected * model.speed**2, 1e-9)


@every_device
def test_no_grad(device):
    model, survey = small_model(), small_survey()
    tracked = model.replace(speed=leaf(model.speed, device))
    assert wavesim.forward(tracked, survey).requires_grad
    assert not wavesim.linearize(tracked, survey).traces.requires_grad
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            traces = wavesim.forward(tracked, survey)
        assert not traces.requires_grad
        assert_same_bits(traces, wavesim.forward(model, survey))


@every_device
def test_backward_twice_after_changes_in_place(device):
    model, survey = small_model(), small_survey()
    speed, wavelet = leaf(model.speed, device), leaf(survey.wavelet, device)
    changing = model.replace(speed=speed), survey.replace(wavelet=wavelet)
    loss = energy(*changing)
    for _ in range(2):
        with torch.no_grad():
            speed *= 1.01
            wavelet *= 2
            wavesim.forward(*changing)
        (gradient,) = torch.autograd.grad(loss, speed, retain_graph=True)
        assert_same_bits(gradient, energy_gradients(model, survey)["speed"])


@every_device
def test_several_calls_before_one_backward(device):
    model, survey = small_model(), small_survey(3)
    speed, wavelet = leaf(model.speed, device), leaf(survey.wavelet, device)
    shots = survey.replace(wavelet=wavelet)
    sum(energy(model.replace(speed=speed), shot) for shot in shots).backward()
    expected = energy_gradients(model, survey)
    assert_close(speed.grad, expected["speed"], 1e-12)
    assert_close(wavelet.grad, expected["wavelet"], 1e-12)


@every_device
def test_a_loop_uses_one_solver(device):
    model, survey = small_model(), small_survey()
    model = model.replace(speed=leaf(model.speed, device))
    optimizer, losses = torch.optim.Adam([model.speed], lr=2, eps=1e-20), []
    wavesim.release_memory()
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(energy(model, survey))
        assert len(_solver._idle) == 0
        losses[-1].backward()
        assert len(_solver._idle) == 1
        optimizer.step()
    assert losses[0] > losses[1] > losses[2]
    energy(model, survey)  # dropped without a backward
    assert len(_solver._idle) == 1


@every_device
def test_backward_runs_on_the_callers_thread(device):
    """Only the main thread sees Ctrl-C."""
    model, threads = small_model(), set()
    loss = energy(
        model.replace(speed=leaf(model.speed, device)),
        small_survey(),
        progress=lambda *_: threads.add(threading.get_ident()),
    )
    threads.clear()
    loss.backward()
    assert threads == {threading.get_ident()}


def test_threads_run_backward_through_one_graph():
    model, survey = small_model(), small_survey()
    speed = leaf(model.speed, "cpu")
    traces = wavesim.forward(model.replace(speed=speed), survey)
    barrier = threading.Barrier(2, timeout=60)

    @traces.grad_fn.register_hook
    def wait_for_both_residuals(*_):
        barrier.wait()

    def gradient(seed):
        residual = torch.tensor(noise(survey.shape, seed))
        return torch.autograd.grad(traces, speed, residual, retain_graph=True)[0]

    with ThreadPoolExecutor(2) as executor:
        gradients = list(executor.map(gradient, range(2)))
    linear = wavesim.linearize(model, survey)
    for seed, actual in enumerate(gradients):
        assert_same_bits(actual, linear.adjoint(noise(survey.shape, seed))["speed"])


def test_gradcheck():
    model, survey = small_model(), small_survey(1)

    def traces(factors):
        speed, wavelet = (torch.tensor(array) for array in (model.speed, survey.wavelet))
        changed = model.replace(speed=factors[0] * speed)
        return wavesim.forward(changed, survey.replace(wavelet=factors[1] * wavelet))[0, 60, :2]

    assert torch.autograd.gradcheck(traces, leaf([1.0, 2.0], "cpu"), atol=0, rtol=1e-5)


@needs_cuda
def test_streams():
    """The residual is still being computed, on a stream that is no longer current."""
    model, survey = small_model(), small_survey()
    speed, weights = leaf(model.speed, "cuda"), convert(noise(survey.shape), "torch-cuda")
    busy = torch.zeros(4096, 4096, dtype=torch.float64, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        traces = wavesim.forward(model.replace(speed=speed), survey)
        traces.register_hook(lambda residual: residual + (busy @ busy @ busy @ busy)[0, 0])
        loss = (traces * weights).sum()
    torch.cuda.synchronize()
    loss.backward()
    torch.cuda.synchronize()
    expected = wavesim.linearize(model, survey).adjoint(noise(survey.shape))["speed"]
    assert_same_bits(speed.grad, expected)


def test_second_derivatives_are_refused():
    model = small_model()
    speed = leaf(model.speed, "cpu")
    loss = energy(model.replace(speed=speed), small_survey()) + speed.square().sum()
    (gradient,) = torch.autograd.grad(loss, speed, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivatives"):
        gradient.sum().backward()


def test_forward_mode_is_refused():
    """Its tangent would otherwise be dropped."""
    model, forward_ad = small_model(), torch.autograd.forward_ad
    with forward_ad.dual_level():
        speed = forward_ad.make_dual(torch.tensor(model.speed), torch.tensor(model.speed))
        with pytest.raises(wavesim.InputError, match=r"^speed: has a forward-mode tangent"):
            wavesim.forward(model.replace(speed=speed), small_survey())


def test_what_has_no_gradient_may_not_require_one():
    survey = small_survey()
    for name in "sources", "receivers", "dt":
        with pytest.raises(wavesim.InputError, match=f"^{name}: requires grad"):
            survey.replace(**{name: leaf(getattr(survey, name), "cpu")})
    with pytest.raises(wavesim.InputError, match=r"^spacing: requires grad"):
        small_model(spacing=leaf(10.0, "cpu"))
