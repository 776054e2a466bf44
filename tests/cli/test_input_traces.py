"""SEG-Y of each revision, and SU, as maps and as wavelets. The files are built byte by byte."""

import struct

import numpy as np
import pytest

VALUES = np.random.default_rng(1).integers(1500, 4500, (40, 48)).astype(float)


def as_ibm(values):
    exponent = np.ceil(np.frexp(values)[1] / 4).astype(np.int64)
    fraction = np.round(abs(values) * 16.0**-exponent * 2**24).astype(np.int64)
    return np.where(values == 0, 0, (values < 0) << 31 | (exponent + 64) << 24 | fraction)


def traces_of(values, order, ibm=False, extra_headers=0, interval=0, delay=0):
    header = bytearray(240 * (1 + extra_headers))
    struct.pack_into(f"{order}h4xHH", header, 108, delay, len(values), interval)
    stored = as_ibm(values).astype(f"{order}u4") if ibm else values.astype(f"{order}f4")
    return b"".join(header + trace.tobytes() for trace in stored.T)


def segy(values, order=">", code=5, fields=(), before=b"", after=b"", **options):
    """`fields` are (byte number, struct format, value) in the binary header."""
    headers = bytearray(3600)
    for number, form, value in ((3221, "H", len(values)), (3225, "H", code), *fields):
        struct.pack_into(order + form, headers, number - 1, value)
    return headers + before + traces_of(values, order, **options) + after


TEXT = b"@" * 3200
ONE, TWO = (3501, "B", 1), (3501, "B", 2)
LAYOUTS = {
    "junk in revision 0": {"fields": [(3505, "h", 8224), (3507, "I", 7), (3269, "I", 9)]},
    "junk that would fit": {"fields": [(3505, "h", 1)]},  # 3200 bytes are eight of these traces
    "negative junk": {"fields": [(3501, "H", 0x2020), (3505, "h", -3)]},
    "text headers without a revision": {"fields": [(3505, "h", 1)], "before": TEXT},
    "text headers": {"fields": [ONE, (3505, "h", 2), (3507, "I", 7)], "before": 2 * TEXT},
    "extra trace headers": {"fields": [TWO, (3507, "I", 5)], "extra_headers": 5},
    "those of 2.1": {
        "fields": [TWO, (3502, "B", 1), (3507, "H", 1), (3509, "H", 3)],
        "extra_headers": 1,
    },
    "extended samples": {"fields": [TWO, (3221, "H", 0), (3269, "I", 40)]},
    "a first trace": {"fields": [TWO, (3505, "h", -1), (3521, "Q", 6800)], "before": TEXT},
    "a trailer": {"fields": [TWO, (3529, "i", 1)], "after": TEXT},
    "trailers untold": {"fields": [TWO, (3529, "i", -1), (3513, "Q", 48)], "after": 2 * TEXT},
}


@pytest.mark.parametrize("order", "><")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_revision_of_segy(read_map, tmp_path, layout, order):
    (tmp_path / "m.sgy").write_bytes(segy(VALUES, order, **LAYOUTS[layout]))
    np.testing.assert_array_equal(read_map("m.sgy"), VALUES)


@pytest.mark.parametrize("ibm", [False, True])
@pytest.mark.parametrize(
    ("speed", "scale"),
    [(VALUES, 1), (VALUES / 1024, 1000), (VALUES * 0 + 1500, 1), (VALUES * 0 + 2070, 1)],
    ids=["m/s", "km/s", "water", "uniform"],
)
def test_the_wrong_kind_of_float_is_noticed(wavesim, config, tmp_path, speed, scale, ibm):
    def check(code, setting="", status=0):
        (tmp_path / "m.sgy").write_bytes(segy(speed, code=code, ibm=ibm))
        path = config(medium=f'{{ speed = {{ file = "m.sgy"; scale = {scale}; {setting} }}; }}')
        return wavesim.json("check", path, status=status)

    right, wrong, name = (1, 5, "ibm") if ibm else (5, 1, "ieee")
    assert check(right)["max_speed"] == speed.max() * scale
    assert f"look like {name.upper()}" in check(wrong, status=2)["error"]
    assert check(wrong, f'sample_format = "{name}";')["max_speed"] == speed.max() * scale


def test_a_fast_solid_that_claims_to_be_ibm_is_noticed(wavesim, config, tmp_path):
    (tmp_path / "m.sgy").write_bytes(segy(VALUES * 0 + 12000, code=1, ibm=False))
    path = config(medium='{ speed = { file = "m.sgy"; }; }')
    assert "look like IEEE" in wavesim("check", path, status=2).stderr


@pytest.mark.parametrize("order", "><")
def test_su_as_a_map(read_map, tmp_path, order):
    (tmp_path / "m.su").write_bytes(traces_of(VALUES, order))
    np.testing.assert_array_equal(read_map("m.su"), VALUES)
    (tmp_path / "m.su").write_bytes(traces_of(VALUES, order)[:-4])
    assert "truncated" in read_map("m.su", status=2)


# Whole numbers, which both kinds of float hold exactly.
WAVELET = np.round(1e4 * np.sin(np.arange(257) / 9) * np.hanning(257))[:, None]
WAVELETS = {
    "little.su": (traces_of(WAVELET[:-1], "<", interval=500), ""),
    "big.su": (traces_of(WAVELET[:-1], ">", interval=500, delay=-64), ""),
    "either.su": (traces_of(WAVELET, ">", interval=500), 'byte_order = "big";'),
    "w.sgy": (segy(WAVELET, fields=[(3217, "H", 500)], interval=999), ""),
    "ibm.sgy": (segy(WAVELET, "<", 1, ibm=True, interval=500), ""),
    "two.sgy": (segy(WAVELET, fields=[TWO, (3217, "H", 1), (3273, "d", 500.0)]), ""),
    "rateless.su": (traces_of(WAVELET[:-1], "<"), "rate = 2000;"),
}


def source(name, settings=""):
    return f'( {{ x = 200; y = 150; wavelet = "file"; file = "{name}"; {settings} }} )'


@pytest.mark.parametrize("name", WAVELETS)
def test_a_trace_as_a_wavelet(wavesim, config, tmp_path, name):
    data, settings = WAVELETS[name]
    (tmp_path / name).write_bytes(data)
    np.save(tmp_path / "w.npy", WAVELET[:-1] if len(data) == 240 + 4 * 256 else WAVELET)
    expected = wavesim.json("run", config(sources=source("w.npy", "rate = 2000;")))["checksum"]
    path = config(sources=source(name, settings))
    assert wavesim.json("run", path, "--force")["checksum"] == expected
    assert ("starts at -0.064 s" in wavesim("check", path).stdout) == (name == "big.su")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("w.su", traces_of(VALUES, "<"), "has 48 traces"),
        ("w.su", WAVELETS["either.su"][0], "set byte_order"),
        ("w.sgy", segy(WAVELET, code=1), "look like IEEE"),
    ],
    ids=["many", "byte order", "floats"],
)
def test_doubtful_traces_are_no_wavelet(wavesim, config, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    assert cause in wavesim("check", config(sources=source(name)), status=2).stderr
