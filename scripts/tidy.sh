#!/bin/bash
# usage: tidy.sh BUILD_FOLDER [PATTERN]
# Runs clang-tidy on what that build compiles. Most of its time goes on system headers, so a unity
# build, which reads them once for each target, is several times quicker.
set -euo pipefail
cd "$(dirname "$0")/.."

sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" | grep -e "${2:-.}" |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p "$1" --quiet --config-file=.clang-tidy \
    --header-filter="^$PWD/(base|geo|probes|server|tests|tools|zones)/" \
    2> >(grep -v ' generated\.$' >&2)
