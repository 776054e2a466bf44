"""Trials that come from outside the solver: kills, failing calls, and writes to its memory."""

import itertools
import os
import random
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from faults_injected import first_sentinel
from faults_run import MODELS, STEPS, Answer, Campaign, Outcome, Row, Run, require

MODEL = MODELS["open"]
OFTEN_SAVED = MODEL.replace("every_steps = 100", "every_steps = 15")
LARGE = """
grid = { nx = 2048; ny = 1024; dx = 5; };
time = { steps = 160; };
scheme = { order = 2; };
medium = { speed = { type = "gradient"; value = 1500; gradient = [0.1, 0.2]; }; };
initial = { pressure = { type = "random"; mean = 0; deviation = 1; correlation_length = 0; }; };
receivers = ( { from = [0, 0]; to = [10000, 5000]; count = 50; } );
sentinels = { twin = "off"; check_every = 40; };
"""
LARGE_BYTES = 8 << 20
# A window's traces wait in memory, so short and long runs get windows of the same length.
TINY = """
grid = { nx = 8; ny = 8; dx = 10; };
scheme = { order = 2; };
medium = { speed = 1500; };
boundary = { all = "free"; };
sources = ( { x = 10; y = 20; wavelet = "sine"; frequency = 7; } );
receivers = ( { x = 30; y = 30; }, { x = 40; y = 50; } );
sentinels = { check_every = 10000; };
"""


def await_first_step(process: subprocess.Popen[str]) -> None:
    assert process.stderr
    for line in process.stderr:
        if " cells, steps " in line:
            return


def timed_run(campaign: Campaign, config: str, backend: str) -> tuple[Answer, float, float]:
    """A run's answer, the seconds that it takes up to its first step, and those from there on."""
    with campaign.fresh(config, backend) as run:
        launched, process = time.monotonic(), run.start()
        await_first_step(process)
        started = time.monotonic()
        outcome = run.wait(process)
        seconds = time.monotonic() - started
        return run.answer(outcome), started - launched, seconds


def require_recovery(run: Run, clean: Answer) -> str:
    """An interrupted run's output must be correct so far, and must resume to the clean bits."""
    left = "no result yet"
    if (run.folder / "case.h5").exists():
        step, outputs = run.read()
        left = "a result"
        for name, rows in (("traces", step + 1), ("snapshots", step // 80 + 1)):
            kept = outputs[name][:rows].tobytes() == clean.outputs[name][:rows].tobytes()
            require(kept, f"the {name} up to step {step} are wrong")
    outcome = run("--resume")
    if "is finished, and has no checkpoint" in outcome.messages:  # writing the last one failed
        require(run.stored_answer().same_as(clean), "a finished result is wrong")
        return "a finished result"
    run.require_answer(outcome, clean)
    require("damaged" not in outcome.messages and not outcome.events, outcome.messages)
    return "a result and a checkpoint" if outcome.report["first_step"] > 0 else left


def kills(campaign: Campaign, count: int) -> Iterator[Row]:
    _, starting, stepping = timed_run(campaign, OFTEN_SAVED, campaign.backend)

    def attempt(moment: float) -> str:
        """Below zero, `moment` is a share of the start-up; above, of the rest."""
        with campaign.fresh(OFTEN_SAVED) as run:
            process = run.start()
            if moment > 0:
                await_first_step(process)
            time.sleep(moment * stepping if moment > 0 else (1 + moment) * starting)
            process.kill()
            if run.wait(process).status == -signal.SIGKILL:
                return require_recovery(run, campaign.clean(MODEL))
        return attempt(abs(moment) / 2)  # it had already ended

    rng = random.Random(campaign.seed)
    moments = [-rng.random() if i % 5 == 4 else rng.random() for i in range(count)]
    yield campaign.trial("SIGKILL at a random moment", attempt, moments)


def fail_each(
    campaign: Campaign, name: str, hows: list[str], count: int, check: Callable[[Outcome], None]
) -> Row:
    """Fails every call, or `count` of them, in a new run and in one that extends a shorter one."""
    with campaign.fresh(MODEL) as new, campaign.fresh(MODEL) as short:
        short.answer(short("--set", f"time.steps={STEPS // 2}"))
        starts = {"new": new, "extended": short}

        def calls(start: str, how: str) -> range:
            with campaign.copy_of(starts[start]) as run:
                run.answer(run("--resume", failing={"FAIL_HOW": how, "FAIL_COUNT": "count"}))
                return range(1, int((run.folder / "count").read_text()) + 1)

        def attempt(case: tuple[str, str, int]) -> str:
            start, how, call = case
            with campaign.copy_of(starts[start]) as run:
                outcome = run("--resume", failing={"FAIL_HOW": how, "FAIL_AT": str(call)})
                if outcome.status == 0 and outcome.report:  # the run could do without that call
                    run.require_answer(outcome, campaign.clean(MODEL))
                    require_recovery(run, campaign.clean(MODEL))
                    return "overcome"
                check(outcome)
                return require_recovery(run, campaign.clean(MODEL))

        cases = [(*pair, n) for pair in itertools.product(starts, hows) for n in calls(*pair)]
        chosen = random.Random(campaign.seed).sample(cases, min(count, len(cases)))
        row = campaign.trial(name, attempt, chosen)
    row.remark = "every N" if len(chosen) == len(cases) else f"of {len(cases)} cases"
    require(row.labels.count("overcome") < len(chosen), "no call was made to fail")
    return row


def require_error(outcome: Outcome, cause: str) -> None:
    clean = outcome.status in (2, 4) and re.search(cause, outcome.messages) and not outcome.events
    require(clean, f"exit {outcome.status}: {outcome.messages}")


def disk(campaign: Campaign, count: int) -> Iterator[Row]:
    def was_killed(outcome: Outcome) -> None:
        require(outcome.status == -signal.SIGKILL, f"exit {outcome.status}")

    checks: dict[str, tuple[str, Callable[[Outcome], None]]] = {
        "error": ("The Nth write, sync or rename fails", lambda e: require_error(e, "cannot ")),
        "full": ("The disk is full from the Nth on", lambda e: require_error(e, "cannot ")),
        "kill": ("SIGKILL just before the Nth", was_killed),
    }
    for how, (name, check) in checks.items():
        yield fail_each(campaign, name, [how], count, check)


def allocations(campaign: Campaign, count: int) -> Iterator[Row]:
    def check(outcome: Outcome) -> None:
        require_error(outcome, "memory|cannot print")

    hows = ["allocation", "supervisor"]
    yield fail_each(campaign, "The Nth allocation fails", hows, count, check)


def worker_of(supervisor: int) -> int | None:
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{supervisor}\n" in status.read_text():
                return int(status.parent.name)
    return None


def large_arrays(pid: int) -> list[range]:
    """The addresses of each anonymous mapping that is large, and not merely reserved."""
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    found = re.findall(
        r"^(\w+)-(\w+) rw-p 0+ 00:00 0 *(?:\[heap\])?\n(?:.*\n)*?Rss: +(\d+) kB", smaps, re.M
    )
    spans = ((range(int(low, 16), int(high, 16)), int(used) << 10) for low, high, used in found)
    return [span for span, used in spans if used >= max(LARGE_BYTES, len(span) // 4)]


def flip_in(pid: int, rng: random.Random) -> bool:
    """Flips one bit in a large array of a process. Returns False if it has none left."""
    os.kill(pid, signal.SIGSTOP)
    try:
        arrays = large_arrays(pid)
        if not arrays:
            return False
        (array,) = rng.choices(arrays, [len(array) for array in arrays])
        with Path(f"/proc/{pid}/mem").open("r+b", buffering=0) as memory:
            address = rng.choice(array)
            byte = os.pread(memory.fileno(), 1, address)[0] ^ 1 << rng.randrange(8)
            os.pwrite(memory.fileno(), bytes([byte]), address)
        return True
    finally:
        os.kill(pid, signal.SIGCONT)


def memory(campaign: Campaign, count: int) -> Iterator[Row]:
    """Always on the CPU: no other process can reach a GPU's memory."""
    clean, _, stepping = timed_run(campaign, LARGE, "cpu")

    def attempt(seed: str) -> str:
        rng, flipped = random.Random(seed), False
        with campaign.fresh(LARGE, "cpu") as run:
            for tries in range(1, 9):
                process = run.start("--force")
                await_first_step(process)
                time.sleep(rng.random() * stepping / tries)
                with suppress(ProcessLookupError, FileNotFoundError):
                    worker = worker_of(process.pid)
                    flipped = worker is not None and flip_in(worker, rng)
                outcome = run.wait(process)
                if flipped:
                    break
            require(flipped, "the run always ended before a bit could be flipped")
            run.require_answer(outcome, clean)
        return first_sentinel(outcome)

    seeds = (f"{campaign.seed} {i}" for i in range(count))
    yield campaign.trial("A bit flipped through `/proc/PID/mem`", attempt, seeds)


def peak_megabytes(campaign: Campaign, steps: int) -> float:
    """The worker's peak memory, polled: the kernel's figure at exit includes this interpreter."""
    with campaign.fresh(f"{TINY}time = {{ steps = {steps}; }};") as run:
        process, worker, peak = run.start(), None, 0
        while process.poll() is None:
            worker = worker or worker_of(process.pid)
            with suppress(OSError):
                status = Path(f"/proc/{worker}/status").read_text()
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", status))])
            time.sleep(0.005)
        run.answer(run.wait(process))
    return peak / 1000


def growth(campaign: Campaign, steps: int) -> Iterator[Row]:
    def attempt(steps: int) -> str:
        short, long = peak_megabytes(campaign, 10**5), peak_megabytes(campaign, steps)
        found = f"{short:.1f} MB for 1e+05 steps and {long:.1f} MB for {steps:.0e}"
        require(0 < long < short + 4, found)
        return found

    yield campaign.trial("Memory that grows with the steps", attempt, [steps])
