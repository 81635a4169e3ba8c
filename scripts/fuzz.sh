#!/bin/bash
# Runs every fuzz target of a build for a while. What they find is left in BUILD_DIR/tests/fuzz.
set -euo pipefail
shopt -s nullglob

if (($# != 2)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 BUILD_DIR SECONDS" >&2
  exit 2
fi
folder=$1/tests/fuzz
seconds=$2
sources=$(dirname "$0")/../tests/fuzz

failed=0
for source in "$sources"/*_fuzzer.cpp; do
  name=$(basename "$source" _fuzzer.cpp)
  fuzzer=$folder/${name}_fuzzer
  if [[ ! -x $fuzzer ]]; then
    echo "$fuzzer is missing: build with Clang and -DGSLB_SANITIZE=address,undefined,fuzzer-no-link" >&2
    exit 1
  fi

  # libFuzzer adds what it learns to the first folder, and only reads the others.
  inputs=("$folder/corpus/$name")
  mkdir -p "${inputs[0]}"
  for seeds in "$sources/seeds/$name" "$folder/seeds/$name"; do
    [[ ! -d $seeds ]] || inputs+=("$seeds")
  done

  log=$folder/$name.log
  if "$fuzzer" -max_total_time="$seconds" -timeout=60 -artifact_prefix="$folder/$name-" \
    "${inputs[@]}" >"$log" 2>&1; then
    echo "$name: $(tail -n 1 "$log")"
  else
    tail -n 80 "$log"
    echo "$name: FAILED; see $log"
    failed=1
  fi
done
exit "$failed"
