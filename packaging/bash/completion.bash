# shellcheck shell=bash
# Completion for gslbd, gslbctl and gslb-ttl. Commands and flags are read from their --help.

# _gslbd_commands HELP
_gslbd_commands() { sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z0-9-]*\).*/\1/p' <<<"$1"; }

_gslbd() {
  local typed=$2 previous=$3 command=("${1/#\~/$HOME}") help word value
  COMPREPLY=()
  # An ordinary user's PATH lacks sbin, though `sudo gslbd` works.
  local PATH=$PATH:/usr/local/sbin:/usr/sbin
  help=$("${command[@]}" --help 2>/dev/null) || return
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    _gslbd_commands "$help" | grep -qxF -e "$word" || continue
    command+=("$word")
    help=$("${command[@]}" --help)
  done

  # Bash breaks --flag=value into three words.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  value=$(awk -v flag="$previous" '
    /^  -/ && index("," $1 ",", "," flag ",") && /^  [^ ]+ [A-Z]/ { print $2; exit }' <<<"$help")
  if [[ -z $value && $typed == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$(sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p' <<<"$help")" \
      -- "$typed")
  elif [[ $value =~ ^(FILE|FOLDER|MIX)$ ||
    -z $value && ${command[-1]} =~ ^(apply|build|diff|gdnsd|route53|ship|simulate)$ ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$typed")
  elif [[ -z $value && ${command[-1]} == get && $previous == get ]]; then
    mapfile -t COMPREPLY < <(compgen -W "services pools records" -- "$typed")
  elif [[ -z $value && ${command[-1]} == delete && $previous == delete ]]; then
    mapfile -t COMPREPLY < <(compgen -W "service pool records" -- "$typed")
  elif [[ -z $value ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$(_gslbd_commands "$help")" -- "$typed")
  fi
}

complete -F _gslbd gslbd gslbctl gslb-ttl
