// The parts of a backend's table that are the same for every backend that runs on the host.
#pragma once

#include "kernels/backend.h"

// A host backend's device begins with this.
typedef struct {
  int threads;
} ws_host;

int ws_host_devices(wavesim_error *why);
wavesim_status ws_host_allocate(void *device, size_t bytes, void **memory, wavesim_error *error);
void ws_host_release(void *device, void *memory);
void ws_host_copy(void *device, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                  size_t row_bytes, size_t rows);
void ws_host_clear(void *device, void *memory, size_t bytes);
void ws_host_add_words(void *device, const void *memory, size_t bytes, uint64_t *total);
void ws_host_drive(void *device, const ws_job *job);
void ws_host_collect(void *device, const ws_job *job, const char *base);
void ws_host_survey(void *device, const ws_job *job, const char *state, bool energy,
                    ws_findings *findings);
void ws_host_suffer(void *device, ws_damage_kind kind);
wavesim_status ws_host_wait(void *device, wavesim_error *error);

// All of the above but the devices and the survey, for a ws_backend's initialiser.
#define WS_HOST_FUNCTIONS                                                         \
  .allocate = ws_host_allocate, .release = ws_host_release, .copy = ws_host_copy, \
  .clear = ws_host_clear, .add_words = ws_host_add_words, .drive = ws_host_drive, \
  .collect = ws_host_collect, .suffer = ws_host_suffer, .wait = ws_host_wait

// The memory that a window's tables may take.
enum { WS_HOST_TABLE_BYTES = 8 << 20 };

// Calls the version of a typed function that fits `precision`.
#define WS_BY_PRECISION(precision, name, ...) \
  ((precision) == WS_FLOAT32 ? name##_f32(__VA_ARGS__) : name##_f64(__VA_ARGS__))

#define WS_DECLARE_TYPED(result, name, ...) \
  result name##_f32(__VA_ARGS__);           \
  result name##_f64(__VA_ARGS__)

WS_DECLARE_TYPED(void, ws_host_drive, const ws_job *job, int threads);
WS_DECLARE_TYPED(void, ws_host_collect, const ws_job *job, const char *base, int threads);
WS_DECLARE_TYPED(void, ws_host_survey, const ws_job *job, const char *state, bool energy,
                 ws_findings *findings, int threads);
