// The interface between the CUDA backend and the kernels: what a physics provides, and the kernels
// that serve every physics.
#pragma once

#include "kernels/cuda/pipeline/launch.cuh"
#include "kernels/cuda/resident/launch.cuh"
#include "kernels/cuda/tiles/launch.cuh"

namespace ws {

// The kernels that fill a segment's tables, defined for each precision by auxiliary.typed.cu. They
// and the MeasureKernel take any number of blocks of kAuxiliaryThreads.
constexpr int kAuxiliaryThreads = 256;
struct Share {
  int launch, launches;  // the work is divided among several launches
};
struct AuxiliaryKernels {
  Weights (*round_weights)(const ws_stencil &);  // on the host
  void (*write_wavelets)(ws_layout);             // and the phasors
  void (*write_forces)(ws_layout, const char *start);
  void (*fill_traces)(ws_layout);
  void (*compare_probes)(ws_layout, const char *state, int64_t sample);
};
template <int Bits>
AuxiliaryKernels auxiliary();

// Those of superposition, which sketch.typed.cu defines likewise. `add_term` needs a block for each
// piece of each band, in which this many threads share a column.
constexpr int kBandParts = 2;
struct SketchKernels {
  void (*add_term)(ws_layout, ws_sketches, ws_term, int first_band);
  void (*sketch_traces)(ws_layout, ws_sketches);
  void (*fill_residuals)(ws_layout, ws_sketches);
};
template <int Bits>
SketchKernels sketch_kernels();

struct MeasureKernel {
  void (*function)(ws_layout, const char *state, bool energy, Share, ws_state_sums *);
};

// The kernels that a physics has for one problem. The small tile kernel and `measure` must exist.
struct KernelSet {
  TileKernel tiles[kSizes];
  PipelineKernel pipelines[kSizes];
  ResidentKernel resident;
  MeasureKernel measure;  // see measure.cuh
};

}  // namespace ws

struct ws_cuda_physics {
  ws::KernelSet (*kernels_for)(const ws_problem &problem);
};
