"""wavesim bench: what it runs and reports. No test here judges a speed."""

import resource

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_a_case_is_what_run_computes(wavesim, backend, tmp_path):
    env = {"TMPDIR": str(tmp_path / "absent")}
    options = ("--backend", backend, "--seconds", 0.02, "--repeats", 2)
    report = wavesim.json("bench", "--case", "long-run", *options, env=env)
    assert not any(tmp_path.iterdir())
    assert report["backend"] == backend
    (case,) = report["cases"]
    assert case["twin"] and case["kernel_shape"] and case["reference_checks"] >= 2

    rates, unchecked = case["gcells_per_second"], case["gcells_per_second_unchecked"]
    assert rates["samples"] == 2
    assert rates["median"] == pytest.approx((rates["lowest"] + rates["highest"]) / 2)
    assert case["microseconds_per_step"] == pytest.approx(240 * 240 / rates["median"] / 1e3)
    assert case["sentinel_cost"] == pytest.approx(unchecked["median"] / rates["median"] - 1)
    cap = report["copy_bytes_per_second"] / 16e9
    assert case["ratio_to_cap"] == pytest.approx(rates["median"] / cap)

    (tmp_path / "case.cfg").write_text(case["config"])
    again = wavesim.json("run", "case.cfg", "--backend", backend)
    assert again["checksum"] == case["checksum"]
    with h5py.File(tmp_path / "case.h5") as result:
        assert np.all(result["final"][1:-1, 1:-1] != 0)


def test_the_table_has_a_row_for_the_chosen_case(wavesim):
    lines = wavesim("bench", "--case", "long-run", "--seconds", 0).stdout.splitlines()
    head = next(i for i, line in enumerate(lines) if line.startswith("case"))
    (row,) = (line.split() for line in lines[head + 1 : lines.index("", head)])
    assert (row[0], row[5]) == ("long-run", "on")
    assert float(row[1]) == pytest.approx(240 * 240 / float(row[3]) / 1e3, rel=0.01, abs=0.01)


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)  # too slow for the CPU
@pytest.mark.parametrize("name", ["marmousi", "marmousi-64"])
def test_a_case_of_fixed_length_is_repeated_whole(wavesim, backend, name):
    options = ("--backend", backend, "--repeats", 2)
    (case,) = wavesim.json("bench", "--case", name, *options)["cases"]
    assert (case["steps_done"], case["gcells_per_second"]["samples"]) == (4000, 2)


def test_every_case_is_a_valid_config(wavesim, tmp_path):
    configs = wavesim.json("bench", "--show")
    del configs["exit_code"]
    help_words = wavesim("bench", "--help").stdout.replace(",", " ").replace(".", " ").split()
    assert len(configs) == 13 and set(configs) <= set(help_words)
    reports = {}
    for name, text in configs.items():
        (tmp_path / "case.cfg").write_text(text)
        thinner = ("--set", "grid.ny=512") if name.startswith("8192") else ()
        reports[name] = wavesim.json("check", "case.cfg", *thinner)
        assert reports[name]["min_speed"] < reports[name]["max_speed"]
        assert reports[name]["sources"] == 1
    shot = reports["marmousi"]
    assert (shot["nx"], shot["ny"], shot["steps"], shot["receivers"]) == (1601, 401, 4000, 101)
    assert reports["marmousi-64"]["shots"] == 64
    assert reports["8192-receivers"]["receivers"] == 1000


def test_a_case_that_does_not_fit_is_skipped(wavesim):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 29, 3 << 29))

    if wavesim("--version", preexec_fn=limit, status=None).returncode != 0:
        pytest.skip("a sanitizer needs more address space than the limit leaves")
    cases = ("--case", "8192", "--case", "8192-float64")
    report = wavesim.json("bench", "--backend", "cpu", *cases, preexec_fn=limit)
    assert ["does not fit in memory" in case["skipped"] for case in report["cases"]] == [True] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--case", "4096"), "choose among long-run, marmousi"),
        (("--repeats", 0), "--repeats must be from 1"),
        (("--backend", "opencl"), "unknown backend"),
        (("--device", 99), "there is no device 99"),
        (("--threads", 1e12), "number of threads"),
    ],
)
def test_bad_usage(wavesim, arguments, message):
    assert message in wavesim("bench", *arguments, status=2).stderr
