"""The ctypes declarations against include/wavesim.h, as the C compiler reads it."""

import ctypes
import re
import subprocess

from problems import ROOT

from wavesim import _header

HEADER = ROOT / "include" / "wavesim.h"
STRUCTS = {
    "wavesim_error": _header.Error,
    "wavesim_event": _header.Event,
    "wavesim_summary": _header.Summary,
    "wavesim_fault": _header.Fault,
    "wavesim_solver_options": _header.SolverOptions,
    "wavesim_array": _header.Array,
    "wavesim_output": _header.Array,
    "wavesim_obstacles": _header.Obstacles,
    "wavesim_medium": _header.Medium,
    "wavesim_transducer": _header.Transducer,
    "wavesim_shots": _header.Shots,
    "wavesim_maps": _header.Maps,
    "wavesim_gradients": _header.Gradients,
    "wavesim_perturbation": _header.Perturbation,
}


def facts():
    for struct, mirror in STRUCTS.items():
        yield f"sizeof({struct}) == {ctypes.sizeof(mirror)}"
        for name, kind in mirror._fields_:
            member, field = f"(({struct} *)0)->{name}", getattr(mirror, name)
            yield f"offsetof({struct}, {name}) == {field.offset}"
            yield f"sizeof({member}) == {field.size}"
            yield f"_Generic({member}, double: 1, default: 0) == {int(kind is ctypes.c_double)}"
    for name in "OK", "BAD_INPUT", "UNSTABLE", "FAULT", "STOPPED", "WALL", "ALL_SENTINELS":
        yield f"WAVESIM_{name} == {getattr(_header, name)}"
    for name, value in (
        _header.SIDES | _header.SOURCE_KINDS | {"float32": 4, "float64": 8}
    ).items():
        yield f"WAVESIM_{name.upper()} == {value}"


def test_structs_and_constants():
    checks = "".join(f'_Static_assert({fact}, "");\n' for fact in facts())
    subprocess.run(
        ["cc", "-std=c11", "-fsyntax-only", "-include", HEADER, "-x", "c", "-"],
        input="#include <stddef.h>\n" + checks,
        text=True,
        check=True,
    )


def test_parameters():
    header = HEADER.read_text()
    pointers = {f"{struct} *": ctypes.POINTER(mirror) for struct, mirror in STRUCTS.items()}
    pointers |= {
        "char *": ctypes.c_char_p,
        "wavesim_solver *": ctypes.c_void_p,
        "wavesim_solver **": ctypes.POINTER(ctypes.c_void_p),
    }
    for name in _header._PARAMETERS:
        parameters = re.search(rf"^\w+ wavesim_{name}\((.*?)\);", header, re.M | re.S)[1]
        declared = [pointers[kind] for kind in re.findall(r"\w+ \*+", parameters)]
        assert len(declared) == parameters.count(",") + 1
        assert list(_header.function(name).argtypes) == declared
