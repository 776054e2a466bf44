"""Draws a wavesim result, or the model of a config."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.figure import Figure

from .data import CannotPlot, Run
from .file import is_own, write_atomically
from .gain import NAMES as GAINS
from .plane import Plane
from .request import Panel, Request
from .style import Unit, amount, use_style
from .traces import DATASETS
from .views import VIEWS

MOVIE_WRITERS = {".gif": PillowWriter, ".mp4": FFMpegWriter}
PICTURE_ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def receiver_list(text: str) -> list[range]:
    found = [re.fullmatch(r" *(\d+) *(?:- *(\d+) *)?", part) for part in text.split(",")]
    ranges = [range(int(m[1]), int(m[2] or m[1]) + 1) if m else range(0) for m in found]
    if not all(ranges):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of receivers such as 0,4-7")
    return ranges


def gain(text: str) -> str | float:
    if text.lower() in GAINS:
        return text.lower()
    if re.fullmatch(r"\d(\.\d*)?", text):
        return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not {', '.join(GAINS)} or a power below 10")


def new_parser() -> argparse.ArgumentParser:
    """The help is in sim/cli/plot.c, since the man page is made without Python."""
    usage = "wavesim plot FILE [OTHER] [options]; see 'wavesim plot --help'"
    parser = argparse.ArgumentParser(prog="wavesim plot", usage=usage, add_help=False)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("other", type=Path, metavar="OTHER", nargs="?")
    add("--view", type=str.lower, choices=[*VIEWS, "animation"])
    add("--output", type=Path)
    add("--shot", type=int)
    add("--time", type=float)
    add("--receivers", type=receiver_list)
    add("--quantity", type=str.lower, choices=DATASETS)
    add("--gain", type=gain)
    add("--range", type=float, default=40)
    add("--linear", action="store_true")
    add("--clip", type=float, default=98)
    add("--frames", type=int, default=150)
    add("--dpi", type=int)
    add("--set", action="append", default=[])
    add("--force", action="store_true")
    add("--no-verify", action="store_true")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = new_parser()
    asked = parser.parse_intermixed_args()
    movie = asked.output and asked.output.suffix.lower() in MOVIE_WRITERS
    asked.view = asked.view or (
        "difference" if asked.other else "animation" if movie else "overview"
    )
    if asked.other and asked.view != "difference":
        parser.error("a second file is only for --view difference")
    if not 0 < asked.clip <= 100 or asked.frames < 2 or not 10 <= (asked.dpi or 100) <= 1200:
        parser.error("--clip is above 0 and up to 100, --frames from 2, and --dpi 10 to 1200")
    if not 0 < asked.range <= 300:
        parser.error("--range is above 0 and up to 300")
    return asked


def ask_wavesim(*arguments: str) -> None:
    program = os.environ.get("WAVESIM", "wavesim")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise CannotPlot(done.stderr.removeprefix("wavesim: ").strip())


def open_run(path: Path, asked: argparse.Namespace, scratch: Path) -> Run:
    if not h5py.is_hdf5(path) and path.suffix != ".h5":
        model = scratch / "model.h5"
        settings = [f"--set={each}" for each in asked.set]
        ask_wavesim("export", "--format=model", f"--output={model}", *settings, "--", str(path))
        return Run(model, path.name, asked.shot or 0)
    if asked.set:
        raise CannotPlot(f"--set is for a config, and {path} is not one")
    if not asked.no_verify:
        ask_wavesim("info", "--", str(path))
    return Run(path, path.name, asked.shot or 0)


def request_of(asked: argparse.Namespace, run: Run, other: Run | None) -> Request:
    for each in filter(None, (run, other)):
        if asked.quantity and DATASETS[asked.quantity] not in each.file:
            raise CannotPlot(f"{each.name} has no traces of {asked.quantity}; see output.record")
    return Request(
        run,
        other,
        time=asked.time,
        receivers=asked.receivers,
        quantity=asked.quantity or "pressure",
        clip=asked.clip,
        gain=("none" if other else "auto") if asked.gain is None else asked.gain,
        decibels=None if asked.linear else asked.range,
    )


def title_of(request: Request) -> str:
    run, other = request.run, request.other
    title = f"{run.name} minus {other.name}" if other else run.name
    if survey := next((each for each in (run, other) if each and each.shots), None):
        title += f", shot {survey.shot} of {survey.shots}"
    if run.is_result and run.steps_done < 0:
        title += ", not begun"
    elif run.is_result and not run.is_finished:
        title += f", at step {run.steps_done} of {run.number('steps')}"
    return title.encode(errors="replace").decode()


def arrangement(panels: int) -> tuple[int, int]:
    """Rows and columns."""
    columns = 2 if panels == 4 else min(panels, 3)
    return -(-panels // columns), columns


def new_figure(request: Request, panels: int) -> Figure:
    """Sized so that the grid fills a panel."""
    across, down = request.run.image("medium/speed").size
    slimness = float(np.clip(down / max(across, 1e-300), 0.5, 0.85))
    rows, columns = arrangement(panels)
    width = {1: 8.5, 2: 6.0, 3: 5.4}[columns]
    height = rows * ((width - 1.4) * slimness + 0.75) + 0.6
    figure = Figure((columns * width, height), layout="constrained")
    figure.suptitle(title_of(request), x=0.01, ha="left", weight="bold")
    return figure


def draw(request: Request, panels: list[Panel], output: Path, dpi: int) -> None:
    figure = new_figure(request, len(panels))
    grid = figure.add_gridspec(*arrangement(len(panels)))
    for number, panel in enumerate(panels):
        panel(figure.add_subplot(grid[number]))
    figure.savefig(output, dpi=dpi, bbox_inches="tight")


def animate(request: Request, frames: int, output: Path, dpi: int) -> None:
    run = request.run
    count = run.samples("snapshots")
    if count < 2:
        raise CannotPlot("an animation needs a run with snapshots; set output.snapshot_every")
    writer = MOVIE_WRITERS[output.suffix.lower()]
    if not writer.isAvailable():
        raise CannotPlot("an .mp4 file needs ffmpeg; install it, or write a .gif")
    chosen = range(0, count, -(-count // frames))
    # The scale follows the strong first frames down to a typical one's, so that the rest fade.
    sampled = (run.image("snapshots", k).values for k in chosen[:: -(-len(chosen) // 16)])
    limits = [request.field_limit(values) for values in sampled if values.any()]
    typical = float(np.percentile(limits or [1.0], 70))
    unit = Unit.fit(typical, "Pa")
    figure = new_figure(request, 1)
    plane = Plane(figure.add_subplot(), run, "Pressure")
    shown = plane.show_waves(run.image("snapshots", 0), typical)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    movie = writer(fps=int(np.clip(len(chosen) / 5, 4, 25)))
    with movie.saving(figure, str(output), dpi):
        for k in chosen:
            values = run.image("snapshots", k).values
            reach = max(request.field_limit(values) if values.any() else 0, typical) / unit.size
            shown.set(data=values / unit.size, clim=(-reach, reach))
            plane.axes.set_title(f"Pressure at {amount(run.file['snapshot_time'][k], 's')}")
            movie.grab_frame()


def output_of(asked: argparse.Namespace) -> Path:
    endings = tuple(MOVIE_WRITERS) if asked.view == "animation" else PICTURE_ENDINGS
    view = "" if asked.view == "overview" else f"-{asked.view}"
    view += "" if asked.quantity in (None, "pressure") else f"-{asked.quantity}"
    shot = "" if asked.shot is None else f"-shot{asked.shot}"
    output: Path = asked.output or Path(asked.file.stem + shot + view + endings[0])
    if output.suffix.lower() not in endings:
        raise CannotPlot(f"cannot write {output}: its name must end in {' or '.join(endings)}")
    if not output.resolve().parent.is_dir():
        raise CannotPlot(f"cannot write {output}: there is no such folder")
    return output


def plot(asked: argparse.Namespace, scratch: Path) -> Path:
    output = output_of(asked)
    run = open_run(asked.file, asked, scratch)
    if run.has_input(output):
        raise CannotPlot(f"{output} is an input of {run.name}; name another picture with --output")
    if output.exists() and not asked.force and not is_own(output):
        raise CannotPlot(
            f"{output} exists, and is not a picture as plot drew it; name another with --output, "
            "or replace it with --force"
        )
    other = (
        open_run(asked.other, asked, Path(tempfile.mkdtemp(dir=scratch))) if asked.other else None
    )
    if asked.shot is not None and not run.shots and not (other and other.shots):
        raise CannotPlot(f"--shot is for a survey, and {run.name} is not one")
    request = request_of(asked, run, other)
    use_style()
    drawn = scratch / f"picture{output.suffix.lower()}"
    if asked.view == "animation":
        animate(request, asked.frames, drawn, asked.dpi or 90)
    elif panels := VIEWS[asked.view].panels(request):
        draw(request, panels, drawn, asked.dpi or 130)
    else:
        raise CannotPlot(f"{run.name}: the view '{asked.view}' needs {VIEWS[asked.view].needs}")
    write_atomically(drawn, output)
    return output


def main() -> int:
    asked = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
            print(f"Wrote {plot(asked, Path(scratch))}", file=sys.stderr)
    except (CannotPlot, OSError) as problem:
        print(f"wavesim: {problem}", file=sys.stderr)
        return 2
    return 0
