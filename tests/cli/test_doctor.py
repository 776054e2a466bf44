"""wavesim doctor, on this machine as it is and with faults injected into its stress test."""

import pytest

BRIEF = ("--seconds", 0)


def stress_of(report, backend):
    device = report["gpus"][0] if backend == "cuda" else report["cpu"]
    (finding,) = (finding for finding in device["findings"] if finding["topic"] == "stress")
    return finding


def test_a_healthy_machine_passes(wavesim, backend, tmp_path):
    report = wavesim.json("doctor", *BRIEF, env={"TMPDIR": str(tmp_path / "absent")})
    assert not any(tmp_path.iterdir())
    stress = stress_of(report, backend)
    assert stress["severity"] == "ok" and "the reference's bits" in stress["seen"]
    assert (report["cuda"]["runtime"] is not None) == report["cuda"]["built"]
    for part in (report["cuda"], *report["gpus"], report["cpu"]):
        assert part["findings"]
        assert all(
            (each["advice"] is None) == (each["severity"] == "ok") for each in part["findings"]
        )
    for gpu in report["gpus"]:
        assert gpu["name"] and gpu["code"] in ("native", "ptx")
        assert 0 < gpu["free_bytes"] <= gpu["total_bytes"]


def test_with_no_gpu_it_says_why_and_tests_the_cpu(wavesim):
    text = wavesim("doctor", *BRIEF, env={"CUDA_VISIBLE_DEVICES": ""}).stdout
    assert "Runs use the CPU" in text and "GPU 0" not in text
    assert "ok stress" in " ".join(text.split()) and "No fault found" in text


@pytest.mark.parametrize(
    ("fault", "seen"),
    [("nan", "not on replay"), ("defect", "again on replay"), ("crash", "")],
)
def test_a_faulty_device_is_found(wavesim, backend, fault, seen):
    options = ("--inject", f"{fault}@5", *BRIEF)
    report = wavesim.json("doctor", *options, status=1)
    stress = stress_of(report, backend)
    assert stress["severity"] == "fault" and stress["advice"]
    assert stress["seen"] and seen in stress["seen"]


def test_a_hang_is_a_fault(wavesim):
    options = ("--inject", "hang@5", "--timeout", 2, *BRIEF)
    report = wavesim.json("doctor", *options, status=1, env={"CUDA_VISIBLE_DEVICES": ""})
    assert "hung" in stress_of(report, "cpu")["seen"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--device", 99), "there is no GPU 99"),
        (("--timeout", 0), "--timeout"),
        (("--inject", "gremlin@1"), "gremlin"),
    ],
)
def test_bad_usage(wavesim, arguments, message):
    assert message in wavesim("doctor", *arguments, status=2).stderr
