"""Seismic lines as SEG-Y and SU files, built byte by byte for the tests of their geometry."""

import numpy as np

# The standard's byte number and the type of each field of a trace header.
FIELDS = {
    "record": (9, "i4"),
    "channel": (13, "i4"),
    "code": (29, "i2"),
    "offset": (37, "i4"),
    "gelev": (41, "i4"),
    "selev": (45, "i4"),
    "sdepth": (49, "i4"),
    "scalel": (69, "i2"),
    "scalco": (71, "i2"),
    "sx": (73, "i4"),
    "sy": (77, "i4"),
    "gx": (81, "i4"),
    "gy": (85, "i4"),
    "units": (89, "i2"),
    "delay": (109, "i2"),
    "count": (115, "u2"),
    "interval": (117, "u2"),
    "time_scalar": (215, "i2"),
}

# Three shots with unequal spreads: the source's x, and the receivers'.
SHOTS = [(300, [250, 200, 150, 100]), (340, [290, 240]), (380, [330, 280, 230])]
SOURCE_DEPTH, RECEIVER_DEPTH = 12, 25
FIRST_RECORD = 101
SAMPLES = 6


def line(shots=SHOTS, start=(0, 0), azimuth=90, per_metre=100):
    """The traces of `shots`, with x measured from `start` on the map. Each has its own samples."""
    types = {
        "names": [*FIELDS, "samples"],
        "formats": [*(kind for _, kind in FIELDS.values()), ("f4", SAMPLES)],
        "offsets": [*(number - 1 for number, _ in FIELDS.values()), 240],
    }
    rows = [(s, r, at, x) for s, (at, spread) in enumerate(shots) for r, x in enumerate(spread)]
    shot, channel, source, receiver = np.array(rows).T
    traces = np.zeros(len(rows), types)
    traces["record"], traces["channel"], traces["code"] = FIRST_RECORD + shot, 1 + channel, 1
    direction = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
    for axis, name in enumerate("xy"):
        traces[f"s{name}"] = np.round((start[axis] + source * direction[axis]) * per_metre)
        traces[f"g{name}"] = np.round((start[axis] + receiver * direction[axis]) * per_metre)
    traces["scalco"] = -per_metre if per_metre > 1 else round(1 / per_metre)
    traces["sdepth"], traces["gelev"] = 10 * SOURCE_DEPTH, -10 * RECEIVER_DEPTH
    traces["scalel"], traces["count"], traces["interval"] = -10, SAMPLES, 4000
    traces["samples"] = 1 + np.arange(len(rows) * SAMPLES).reshape(-1, SAMPLES)
    return traces


def write(path, traces, order=">", feet=False, sample_code=5):
    """As SU if the name ends in .su, and otherwise as SEG-Y of revision 1."""
    stored = np.zeros(len(traces), traces.dtype.newbyteorder(order))
    stored[:] = traces
    header = np.zeros(1800, f"{order}u2")
    header[[1610, 1612, 1627, 1750]] = SAMPLES, sample_code, 1 + feet, 0x100
    path.write_bytes((b"" if path.suffix == ".su" else header.tobytes()) + stored.tobytes())
    return path


def positions(shots=SHOTS):
    """The sources [shot, 1, 2] and receivers [shot, receiver, 2] that such a file should give."""
    receivers = np.full((len(shots), max(len(spread) for _, spread in shots), 2), np.nan)
    for row, (_, spread) in zip(receivers, shots, strict=True):
        row[: len(spread)] = [(x, RECEIVER_DEPTH) for x in spread]
    return np.array([[(x, SOURCE_DEPTH)] for x, _ in shots], float), receivers
