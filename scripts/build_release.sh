#!/bin/bash
# Builds the released gslbd from the git history into build/released/bin, once, for the tests of
# upgrades. It is unoptimised, which is the quickest.
set -euo pipefail
cd "$(dirname "$0")/.."

release=9edb915
folder=build/released
[[ -z ${GSLB_RELEASED_BIN_DIR:-} && ! -e $folder/.$release ]] || exit 0
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
  echo "Commit $release is not in this copy's history, so the tests of upgrades cannot run."
  exit 0
fi

echo "Building gslbd as released in $release"
rm -rf "$folder"
mkdir -p "$folder/source"
git archive "$release" | tar -x -C "$folder/source"
cmake -S "$folder/source" -B "$folder" -G Ninja --log-level=WARNING -DGSLB_TESTS=OFF \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 \
  -DGSLB_TOR_GEOIP_DIR="$PWD/build/peers/usr/share/tor"
cmake --build "$folder" --parallel "$(nproc)" --target gslbd
touch "$folder/.$release"
