#!/usr/bin/env bash
# Sets up, builds and tests wavesim on Debian or Ubuntu.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

usage="usage: ./build.sh [COMMAND]

  build    install missing packages and build build/wavesim (the default)
  run      build the command alone, run a bundled example and draw its result
  test     build and run the tests
  lint     build and run clang-format, clang-tidy, ruff, mypy, shellcheck and .ci/structure.py
  analyze  run clang-tidy with its path analysis, which takes minutes
  wheel    build the Python package's wheel in build/
  package  build the .deb files and the wheel; try them, FetchContent and pip outside the checkout
  setup    only install the Debian packages that these commands need

WAVESIM_PRESET names a preset of CMakePresets.json:
default, cpu, sm90, release, ci, sanitize or sanitize-quick."

build_packages=(
  build-essential cmake ninja-build pkg-config libcmocka-dev libconfig-dev libhdf5-dev
  libjansson-dev libmatio-dev libnetcdf-dev libopenmpi-dev libpng-dev librandom123-dev libsegyio-dev
  libsndfile1-dev libxxhash-dev libzip-dev openmpi-bin zlib1g-dev
)
plot_packages=(python3 python3-h5py python3-matplotlib python3-numpy)
test_packages=(
  python3-h5netcdf python3-netcdf4 python3-pytest python3-pytest-xdist python3-scipy python3-segyio
  python3-torch python3-venv python3-xarray hdf5-tools
)
lint_packages=(clang-format clang-tidy git libomp-dev python3-venv shellcheck)
packaging_packages=(dpkg-dev file git groff-base python3-venv)

preset=${WAVESIM_PRESET:-default}
build=build
[[ $preset != sanitize* ]] || build="build-sanitize"

say() { echo "build.sh: $*" >&2; }

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu; install your distribution's equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Python packages that the distribution lacks go in .venv. It is made with /usr/bin/python3, since
# the first python3 on PATH may not see the distribution's modules.
venv_pip() {
  [[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages .venv
  .venv/bin/pip --quiet --disable-pip-version-check "$@"
}

configure() {
  install_packages "${build_packages[@]}" "$@"
  CMAKE_GENERATOR=Ninja cmake --preset "$preset"
}

build() {
  configure "$@"
  cmake --build "$build" --parallel "$(nproc)"
}

# The CUDA kernels take minutes to compile, and the example cannot use them without a GPU. They are
# kept if an earlier build asked for them.
example_needs_cuda() {
  [[ -e /dev/nvidiactl ]] || nvidia-smi --list-gpus &>/dev/null ||
    grep -qsx 'WAVESIM_CUDA:.*=ON' "$build/CMakeCache.txt"
}

run_example() {
  [[ ${WAVESIM_PRESET:-} ]] || example_needs_cuda || preset=cpu
  configure "${plot_packages[@]}"
  cmake --build "$build" --parallel "$(nproc)" --target wavesim
  "$build/wavesim" run data/seismic-shot.cfg --force --output "$build/example.h5"
  "$build/wavesim" plot "$build/example.h5" --force --output "$build/example.png"
  say "the result is $PWD/$build/example.h5, and its picture $PWD/$build/example.png"
  if [[ $preset == cpu && ! ${WAVESIM_PRESET:-} ]]; then
    say "this machine has no NVIDIA GPU, so $build/wavesim was built for the CPU only."
    say "To use it on a machine with a GPU, first run ./build.sh where there is a CUDA toolkit."
  fi
}

run_tests() {
  build "${plot_packages[@]}" "${test_packages[@]}"
  venv_pip install --requirement tests/requirements.txt
  export OMP_WAIT_POLICY=passive # tests run side by side, so idle threads must not spin
  local ctest=(ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)")
  if [[ $preset == sanitize-quick ]]; then
    WAVESIM_SIMD=avx2 "${ctest[@]}" --label-exclude slow
    return
  fi
  "${ctest[@]}"
  local pytest_options=(--quiet --numprocesses 4) # even on two cores, since many tests wait
  [[ $preset != sanitize ]] || pytest_options+=(-m "not slow")
  export WAVESIM=$PWD/$build/wavesim PYTHONPATH=$PWD/$build/python
  .venv/bin/python -m pytest "${pytest_options[@]}" tests/cli
  # Python cannot load a library that was built with ASan.
  [[ $preset == sanitize ]] || .venv/bin/python -m pytest "${pytest_options[@]}" tests/python
}

# Runs clang-tidy on every C file. The arguments are options for it.
tidy() {
  git ls-files -z '*.c' |
    xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p "$build" "$@" 2>&1 |
    sed '/^[0-9]* warnings* generated\.$/d'
}

lint() {
  build "${plot_packages[@]}" "${lint_packages[@]}"
  venv_pip install --requirement .ci/requirements.txt
  git ls-files -z '*.c' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
  .venv/bin/ruff format --check --quiet
  .venv/bin/ruff check
  .venv/bin/mypy
  git grep -lzE '^(#!.*(ba|/)sh|# shellcheck shell=bash)$' -- ':!*.md' | xargs -0 shellcheck
  .ci/structure.py "$build"
  tidy --checks='-clang-analyzer-*'
}

analyze() {
  configure "${lint_packages[@]}"
  tidy
}

wheel() {
  install_packages "${build_packages[@]}" python3-venv
  rm -f build/wavesim-*.whl
  say "building the wheel, which takes minutes"
  SKBUILD_BUILD_DIR=build-wheel SKBUILD_CMAKE_ARGS=--preset=${WAVESIM_PRESET:-release} \
    CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) venv_pip wheel --no-deps --wheel-dir build .
  say "the wheel is" "$PWD"/build/wavesim-*.whl
}

package() {
  preset=${WAVESIM_PRESET:-release}
  build "${plot_packages[@]}" "${packaging_packages[@]}"
  rm -f "$build"/wavesim{,-mpi}_*.deb
  cpack --config "$build/CPackConfig.cmake"
  tests/install/run "$build"/wavesim{,-mpi}_*.deb
  wheel
  tests/install/pip build/wavesim-*.whl
}

case ${1:-build} in
build | lint | analyze | wheel | package) "${1:-build}" ;;
run) run_example ;;
test) run_tests ;;
setup)
  install_packages "${build_packages[@]}" "${plot_packages[@]}" "${test_packages[@]}" \
    "${lint_packages[@]}" "${packaging_packages[@]}"
  ;;
-h | --help) echo "$usage" ;;
*)
  echo "$usage" >&2
  exit 2
  ;;
esac
