#!/bin/bash
# usage: make_image.sh BUILD_FOLDER [OUTPUT_FOLDER]
# Makes gslbd.oci.tar from a finished build. It needs no daemon, and pulls nothing.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
output=$(realpath "${2:-$1}")
version=$(sed -n 's/^Version: //p' "$build/packaging/control")
name=localhost/gslbd:$version

# A store of its own, of the kind that needs no support from the kernel.
store=$(mktemp -d)
in_store() { buildah --root "$store/root" --runroot "$store/run" --storage-driver vfs "$@"; }
# Without privileges, only buildah can remove what belongs to the image's user.
trap 'in_store rmi --all --force >/dev/null; rm -rf "$store"' EXIT

"$here/stage_root.sh" "$build" "$output/image"
in_store build --quiet --isolation chroot --pull-never --file "$here/Containerfile" --tag "$name" \
  --label "org.opencontainers.image.version=$version" "$output/image" >/dev/null
rm -f "$output/gslbd.oci.tar"
# From within the folder, since a colon in its path would be taken for the start of the name.
(cd "$output" && in_store push --quiet "$name" "oci-archive:gslbd.oci.tar:$name")
echo "$output/gslbd.oci.tar holds $name"
