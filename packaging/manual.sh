#!/bin/sh
# usage: manual.sh PROGRAM OUTPUT
# Writes the man page from the program's own --help, so that the two cannot drift apart.
set -eu
program=$1

escape() { sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\&&/"; }

# The rows under one heading of the overview.
section() { "$program" --help | sed -n "/^$1:/,/^\$/{/^  /p}"; }

# Help text as roff. An indented row with a gap in it is a term and its meaning.
as_roff() {
  escape | sed -E \
    -e 's/^Usage: (.*)/.B \1/' -e '/^Options:$/d' -e 's/^$/.PP/' \
    -e 's/^  ([a-z]+)  +(.*)/.TP\n.B \1\n\2/' \
    -e 's/^  (\\-[^ ]+( [^ a-z][^ ]*| [^ ]*\|[^ ]*)?|[0-9]+) +(.*)/.TP\n.B \1\n\3/' | uniq
}

{
  echo ".TH WAVESIM 1 \"\" \"$("$program" --version)\" \"User Commands\""
  printf '%s\n' '.SH NAME' 'wavesim \- 2D finite-difference wave solver that checks its own work' \
    '.SH SYNOPSIS' '.B wavesim' '.I COMMAND' '[arguments]' '.SH COMMANDS'
  for command in $(section Commands | awk '{ print $1 }'); do
    echo ".SS $command"
    "$program" "$command" --help | as_roff
  done
  echo '.SH EXIT STATUS'
  section 'Exit codes' | as_roff
  printf '%s\n' '.SH FILES' 'Under the prefix of the installation:' \
    '.TP' '.I share/doc/wavesim/' 'The manual, with the reference for config files.' \
    '.TP' '.I share/wavesim/examples/' 'Configs that run in seconds.'
} >"$2"
