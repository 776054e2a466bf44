"""The CPU backend's instruction sets and threads, as a user chooses them."""

from pathlib import Path

import pytest

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
SETS = {  # the name in reports, and what the processor must have
    "portable": ("SSE2", set()),
    "avx2": ("AVX2", {"avx2", "fma"}),
    "avx512": ("AVX-512", {"avx512f", "avx512dq"}),
}
ON_CPU = ("--backend", "cpu", "--force")


@pytest.mark.parametrize("key", SETS)
def test_a_named_set_is_used_or_refused(wavesim, config, key):
    name, needs = SETS[key]
    env = {"WAVESIM_SIMD": key}
    if not needs <= FLAGS:
        assert f"lacks {name}" in wavesim("run", config(), *ON_CPU, env=env, status=2).stderr
        return
    report = wavesim.json("run", config(), *ON_CPU, env=env)
    plain = wavesim.json("run", config(), "--backend", "reference", "--force")
    assert report["device_name"].startswith(name)
    assert report["checksum"] == plain["checksum"]


def test_the_widest_set_is_the_default(wavesim, config):
    widest = [name for name, needs in SETS.values() if needs <= FLAGS][-1]
    report = wavesim.json("run", config(), *ON_CPU, env={"WAVESIM_SIMD": ""})
    assert report["device_name"].startswith(widest)


def test_an_unknown_set_gets_the_choices(wavesim, config):
    done = wavesim("run", config(), *ON_CPU, env={"WAVESIM_SIMD": "neon"}, status=2)
    assert "avx512, avx2 or portable" in done.stderr


def test_threads_change_the_tiles_of_a_wide_grid_and_not_its_bits(wavesim, config):
    path = config(
        grid="{ nx = 2200; ny = 1100; dx = 10.0; }",
        time="{ dt = 1.0e-3; steps = 35; }",
        initial='{ pressure = { type = "random"; mean = 0; deviation = 1; }; }',
    )
    reports = [wavesim.json("run", path, *ON_CPU, "--threads", n) for n in (1, 16)]
    assert reports[0]["kernel_shape"] != reports[1]["kernel_shape"]
    assert reports[0]["checksum"] == reports[1]["checksum"]
    assert not reports[0]["events"] + reports[1]["events"]
