"""grid.origin, and what a result says of its model."""

import h5py
import numpy as np
import pytest
from runs import answer


def scene(x, y, **changes):
    """A config with every kind of position, all moved by (x, y)."""

    def at(across, down):
        return f"[{x + across}, {y + down}]"

    shapes = f"""
        {{ type = "layer"; top = {y + 303}; speed = 1800; }},
        {{ type = "rectangle"; from = {at(31, 42)}; to = {at(77, 64)}; obstacle = "rigid"; }},
        {{ type = "circle"; center = {at(350, 222)}; radius = 33;
           speed = {{ type = "gaussian"; center = {at(340, 210)}; width = 50; amplitude = 99;
                      background = 1600; }}; }},
        {{ type = "polygon"; points = ({at(90, 250)}, {at(170, 233)}, {at(121, 290)}); q = 30; }}"""
    speed = f'{{ type = "gradient"; value = {1500 - x / 8 - y / 4}; gradient = [0.125, 0.25]; }}'
    return {
        "grid": f"{{ nx = 48; ny = 40; dx = 10; origin = {at(0, 0)}; }}",
        "medium": f"{{ speed = {speed}; shapes = ({shapes}); }}",
        "sources": f"""( {{ from = {at(180, 151)}; to = {at(260, 151)}; count = 5;
                           focus = {at(230, 300)}; frequency = 15; }} )""",
        "receivers": f"( {{ points = ({at(103, 104)}, {at(400, 390)}); }} )",
        "output": f"""{{ snapshot_every = 100;
                        snapshot_window = {{ from = {at(95, 50)}; to = {at(300, 200)}; }}; }}""",
    } | changes


@pytest.mark.parametrize("origin", [(512340, 6780), (-240, -200)])
@pytest.mark.parametrize("shots", [None, "{ count = 2; source_step = [12.5, 0]; }"])
def test_a_moved_model_has_the_same_answer(wavesim, config, origin, shots):
    expected = answer(wavesim, "run", config(**scene(0, 0, shots=shots)))
    assert answer(wavesim, "run", config(**scene(*origin, shots=shots)), "--force") == expected
    with h5py.File(wavesim.folder / "sim.h5") as result:
        for axis, start in zip("xy", origin, strict=True):
            assert result[axis][0] == result["medium"][axis][0] == start
        assert result["snapshot_x"][0] == origin[0] + 100
        assert result["receiver_y"][...].flat[0] == origin[1] + 104


def test_messages_give_the_users_coordinates(wavesim, config):
    path = config(**scene(512340, 6780, sources="( { x = 512339.5; y = 6800; frequency = 15; } )"))
    message = wavesim("check", path, status=2).stderr
    assert "(512339.5, 6800)" in message and "x from 512340 to 512810 m" in message


def test_an_origin_past_the_precision_is_refused(wavesim, config):
    path = config(grid="{ nx = 48; ny = 40; dx = 10; origin = [1e15, 0]; }")
    assert "grid.origin" in wavesim("check", path, status=2).stderr


def test_result_has_the_wavelet_the_sides_and_the_initial_pressure(wavesim, config):
    sources = """( { x = 200; y = 150; frequency = 15; amplitude = 3; },
                   { x = 100; y = 150; frequency = 15; amplitude = -1; } )"""
    initial = '{ pressure = { type = "gaussian"; center = [100, 200]; width = 40; }; }'
    path = config(
        sources=sources,
        initial=initial,
        time="{ duration = 0.4; }",
        output="{ trace_every = 2; snapshot_every = 1000; }",
    )
    wavesim("run", path)
    with h5py.File(wavesim.folder / "sim.h5") as result:
        times, wavelet = result["wavelet_time"][:], result["wavelet"]
        assert np.array_equal(times, result["time"][: len(times)]) and 0.2 < times[-1] < 0.25
        square = (np.pi * 15 * (times - 0.1)) ** 2
        np.testing.assert_allclose(wavelet, 3 * (1 - 2 * square) * np.exp(-square), atol=1e-12)
        assert (wavelet.attrs["description"], wavelet.attrs["delay"]) == (b"ricker, 15 Hz", 0.1)
        assert result["medium"].attrs["sides"] == "absorbing absorbing free absorbing"
        assert result["medium/initial_pressure"][20, 10] == 1
    wavesim("run", path, "--force", "--set", "sources[1].frequency=12")
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert "wavelet" not in result
