# Bash completion for wavesim. It reads commands and options from --help, so it cannot drift.
# shellcheck shell=bash

_wavesim() {
  local program=$1 word=$2 previous=$3 choices=
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help 2>/dev/null |
      sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep '^  -' | grep -o -- '--[a-z-]*')
  elif [[ $previous == --view ]]; then
    choices=$("$program" plot --help | sed -n '/^Views:/,/^$/s/^  \([a-z]*\) .*/\1/p')
  elif [[ $previous == --* ]]; then # an option that lists its values: --backend auto|cuda|...
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      awk -v option="$previous" '$1 == option && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _wavesim wavesim
