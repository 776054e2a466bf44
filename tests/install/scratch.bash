# shellcheck shell=bash
# What the tests of installations share. It moves to a scratch folder, which is removed at the end.
# shellcheck disable=SC2034
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# Runs a step, and shows its output only if it fails.
try() {
  echo "install test: $1"
  shift
  (set -e && "$@") >log 2>&1 &
  wait $! || { cat log && exit 1; }
}

# Stays on this machine, and works as root and with any number of cores.
run_on_two_ranks() {
  mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1 \
    --mca btl self,vader --mca oob_tcp_if_include lo -np 2 "$@"
}
