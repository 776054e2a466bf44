"""The table of views, and the overview that draws on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .decay import decay, is_room
from .difference import difference
from .energy import energy
from .fields import snapshot
from .gathers import gather, section
from .lines import spectra, traces
from .maps import levels, maps, phases
from .model import model
from .request import MAX_LINES, Panel, Request
from .traces import DATASETS

MAX_MAPS = 4  # in the overview


def overview(request: Request) -> list[Panel]:
    """The model, the field, the traces and what else the run is for. Others fill the last row."""
    run = request.run
    if not run.is_result:
        return model(request)
    heard = gather if len(request.chosen()) > MAX_LINES else traces
    panels = model(request) + snapshot(request)
    for quantity, dataset in DATASETS.items():
        if quantity == request.quantity or (request.quantity == "pressure" and dataset in run.file):
            panels += heard(replace(request, quantity=quantity))
    panels += section(request) + (decay(request)[:1] if is_room(request) else [])
    panels += levels(request)[:MAX_MAPS]
    spare = phases(request) + spectra(request)
    if run.events():
        panels += energy(request)
    elif run.energy().shape[1] >= 8:  # fewer points make no curve
        spare += energy(request)
    full = 4 if len(panels) <= 4 else 3 * -(-len(panels) // 3)
    return (panels + spare)[:full]


@dataclass(frozen=True)
class View:
    panels: Callable[[Request], list[Panel]]
    needs: str


VIEWS = {
    "overview": View(overview, "a model"),
    "model": View(model, "a model"),
    "gather": View(gather, "a run with receivers"),
    "section": View(section, "receivers and two finished shots"),
    "traces": View(traces, "a run with receivers"),
    "spectra": View(spectra, "a run with receivers"),
    "decay": View(decay, "a run with receivers"),
    "snapshot": View(snapshot, "snapshots, or a run that has ended"),
    "maps": View(maps, "output.maps, and a run that has ended"),
    "energy": View(energy, "a single run with sentinels on"),
    "difference": View(
        difference, "a second result with the same receivers or grid, and the same time.dt"
    ),
}
