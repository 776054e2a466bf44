"""The in-memory half of include/wavesim.h, for ctypes. A test compares the two."""

import ctypes
import functools
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_uint,
    c_uint64,
    c_void_p,
    py_object,
)
from typing import Any

from . import _native

OK, BAD_INPUT, UNSTABLE, FAULT, STOPPED = 0, 2, 3, 4, 75
SIDES = {"absorbing": 0, "free": 1, "rigid": 2, "periodic": 3}
WALL = 4
SOURCE_KINDS = {"monopole": 0, "pressure": 1, "force": 2}
ALL_SENTINELS = (1 << 7) - 1


class Error(Structure):
    _fields_ = (("message", c_char * 1024),)


class Event(Structure):
    _fields_ = (
        ("sentinel", c_char * 16),
        ("verdict", c_char * 16),
        ("action", c_char * 32),
        ("verified_step", c_int64),
        ("step", c_int64),
        ("has_cell", c_bool),
        ("x", c_int),
        ("y", c_int),
        ("detail", c_char * 256),
        ("rank", c_int),
        ("host", c_char * 64),
        ("first_shot", c_int64),
        ("shots", c_int64),
        ("shot", c_int64),
    )


class Summary(Structure):
    _fields_ = (
        ("backend", c_char * 16),
        ("device", c_int),
        ("device_count", c_int),
        ("device_name", c_char * 128),
        ("kernel_shape", c_char * 128),
        ("why_no_gpu", c_char * 256),
        ("device_bytes", c_uint64),
        ("sentinels", c_uint),
        ("ranks", c_int),
        ("output", c_char * 4096),
        ("continued", c_bool),
        ("nx", c_int64),
        ("ny", c_int64),
        ("receivers", c_int64),
        ("dt", c_double),
        ("trace_every", c_int64),
        ("first_step", c_int64),
        ("steps_done", c_int64),
        ("steps", c_int64),
        ("checkpoint_step", c_int64),
        ("checksum", c_uint64),
        ("windows", c_int64),
        ("rollbacks", c_int64),
        ("step_seconds", c_double),
        ("device_failed", c_bool),
        ("steps_ahead", c_int32),
        ("shots", c_int64),
        ("shots_done", c_int64),
        ("batch_first", c_int64),
        ("batch_shots", c_int64),
        ("work_first", c_int64),
        ("work_done", c_int64),
        ("trace_error", c_double),
        ("snapshot_error", c_double),
        ("stepped_nx", c_int64),
        ("peak_error", c_double),
        ("map_error", c_double),
        ("mask_error", c_double),
        ("has_snapshots", c_bool),
    )


class Fault(Structure):
    _fields_ = (
        ("kind", c_int),
        ("step", c_int64),
        ("seed", c_uint64),
        ("rank", c_int),
        ("struck", c_bool),
        ("backend", c_char * 16),
        ("device", c_int),
    )


OnProgress = CFUNCTYPE(c_bool, py_object, POINTER(Summary))
OnEvent = CFUNCTYPE(None, py_object, POINTER(Event))
OnWarning = CFUNCTYPE(None, py_object, c_char_p)


class SolverOptions(Structure):
    _fields_ = (
        ("backend", c_char_p),
        ("device", c_int),
        ("threads", c_int),
        ("batch_shots", c_int),
        ("stream", c_void_p),
        ("sentinels_off", c_uint),
        ("faults", POINTER(Fault)),
        ("fault_count", c_int),
        ("context", py_object),
        ("on_progress", OnProgress),
        ("on_event", OnEvent),
        ("on_warning", OnWarning),
        ("wavefield_bytes", c_uint64),
    )


class Array(Structure):
    """Stands for wavesim_output too, which differs only in a `const`."""

    _fields_ = (("data", c_void_p), ("count", c_int64), ("type", c_int), ("on_device", c_bool))


class Obstacles(Structure):
    _fields_ = (("mask", Array), ("kind", c_int), ("absorption", c_double), ("diffuse", c_bool))


class Medium(Structure):
    _fields_ = (
        ("nx", c_int64),
        ("ny", c_int64),
        ("dx", c_double),
        ("dy", c_double),
        ("speed", Array),
        ("density", Array),
        ("q", Array),
        ("q_frequency", c_double),
        ("order", c_int),
        ("left", c_int),
        ("right", c_int),
        ("top", c_int),
        ("bottom", c_int),
        ("pml_width", c_int),
        ("absorption", c_double * 4),
        ("max_speed", c_double),
        ("q_band", c_double * 2),
        ("optimized_weights", c_bool),
        ("no_time_correction", c_bool),
        ("models", c_int64),
        ("origin", c_double * 2),
        ("aperture", c_double),
        ("diffuse", c_bool * 4),
        ("obstacles", Obstacles),
    )


class Transducer(Structure):
    _fields_ = (
        ("kind", c_int),
        ("element_width", c_double),
        ("focusing_speed", c_double),
        ("reverse", c_bool),
        ("hann", c_bool),
        ("delays", Array),
        ("weights", Array),
        ("direction", Array),
        ("focus", Array),
        ("virtual_source", Array),
        ("steer", Array),
        ("facing", Array),
    )


class Shots(Structure):
    _fields_ = (
        ("count", c_int64),
        ("sources", c_int64),
        ("receivers", c_int64),
        ("samples", c_int64),
        ("dt", c_double),
        ("source_positions", Array),
        ("receiver_positions", Array),
        ("wavelets", Array),
        ("transducer", Transducer),
        ("receiver_width", c_double),
        ("record_velocity", c_bool),
        ("initial_pressure", Array),
        ("smoothing", c_bool),
        ("smoothing_width", c_double * 2),
    )


class Maps(Structure):
    _fields_ = (
        ("peak", Array),
        ("peak_negative", Array),
        ("rms", Array),
        ("intensity", Array),
        ("heating", Array),
        ("amplitude", Array),
        ("phase", Array),
        ("start", POINTER(c_double)),
        ("peak_start", POINTER(c_double)),
        ("frequencies", POINTER(c_double)),
        ("frequency_count", c_int),
    )


class Gradients(Structure):
    _fields_ = (("speed", Array), ("density", Array), ("q", Array), ("wavelets", Array))


class Perturbation(Structure):
    _fields_ = (("speed", Array), ("density", Array), ("q", Array))


_ERROR = POINTER(Error)
_REPORTS = POINTER(Summary), _ERROR
_PARAMETERS: dict[str, tuple[Any, ...]] = {
    "parse_fault": (c_char_p, POINTER(Fault), _ERROR),
    "solver_open": (POINTER(SolverOptions), POINTER(c_void_p), _ERROR),
    "solver_close": (c_void_p,),
    "set_medium": (c_void_p, POINTER(Medium), _ERROR),
    "set_shots": (c_void_p, POINTER(Shots), _ERROR),
    "forward": (c_void_p, POINTER(Array), *_REPORTS),
    "final_field": (c_void_p, POINTER(Array), *_REPORTS),
    "field_maps": (c_void_p, POINTER(Maps), *_REPORTS),
    "linearize": (c_void_p, POINTER(Array), *_REPORTS),
    "adjoint": (c_void_p, POINTER(Array), POINTER(Gradients), *_REPORTS),
    "born": (c_void_p, POINTER(Perturbation), POINTER(Array), *_REPORTS),
    "illumination": (c_void_p, POINTER(Array), *_REPORTS),
}


@functools.cache
def function(name: str) -> "ctypes._NamedFuncPointer":
    """The function wavesim_`name`."""
    result = _native.library()[f"wavesim_{name}"]
    result.argtypes = _PARAMETERS[name]
    result.restype = None if name == "solver_close" else c_int
    return result
