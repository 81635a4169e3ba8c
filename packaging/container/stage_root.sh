#!/bin/bash
# usage: stage_root.sh BUILD_FOLDER CONTEXT_FOLDER
# Writes root.tar, all the files of the image, from a finished build and this machine's packages.
set -euo pipefail
shopt -s inherit_errexit
umask 022
export PATH=$PATH:/usr/sbin:/sbin
packaging=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
context=$(realpath -m "$2")
user=65532 # As in the Containerfile.

root=$(mktemp -d)
trap 'rm -r "$root"' EXIT
programs=("$root/usr/sbin/gslbd" "$root/usr/bin/gslbctl")

# copy FILE...: each to the same path in the image, with symbolic links followed.
copy() { cp --dereference --parents --recursive --target-directory="$root" "$@"; }

stage_gslbd() {
  local program
  for program in "${programs[@]}"; do
    install -D --strip "$build/bin/${program##*/}" "$program"
  done
  install -D -m 0644 -t "$root/usr/share/gslbd" \
    "$build/share/gslbd/countries.mmdb" "$packaging/countries.txt"
  install -D -m 0644 -t "$root/etc/gslbd" "$packaging/gslbd.yaml"
  mkdir -p "$root/usr/share/doc/gslbd"
  cat "$packaging/debian/copyright" "$packaging/countries.txt" >"$root/usr/share/doc/gslbd/copyright"
  install -d -m 0750 "$root/var/lib/gslbd"
}

stage_system() {
  chmod 0755 "$root"
  mkdir -p "$root"/{dev,etc/ssl/certs,proc,run,sys,usr/lib/ssl}
  install -d -m 1777 "$root/tmp"
  ln -s ../run "$root/var/run"
  copy /etc/os-release /etc/protocols /etc/services
  printf '%s\n' "root:x:0:0::/:/nonexistent" "gslbd:x:$user:$user::/var/lib/gslbd:/nonexistent" \
    >"$root/etc/passwd"
  printf '%s\n' root:x:0: "gslbd:x:$user:" >"$root/etc/group"
  # The C library has these two built in. The runtime supplies the files that they read.
  echo "hosts: files dns" >"$root/etc/nsswitch.conf"
  touch "$root"/etc/{hosts,resolv.conf}
  # Not this machine's own bundle, which has whatever authorities were added to it.
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
  ln -s /etc/ssl/certs/ca-certificates.crt "$root/usr/lib/ssl/cert.pem"
}

# packages_holding FILE...: dpkg may know each under /lib or under /usr/lib.
packages_holding() {
  local file found
  found=$(realpath "$@" | sed 'p; s|^/usr||' | xargs -d '\n' dpkg-query --search 2>/dev/null) || true
  for file in $(realpath "$@"); do
    grep -qF "${file#/usr}" <<<"$found" && continue
    echo "No package holds $file, so the image cannot have its licence." >&2
    exit 1
  done
  sed '/^diversion/d; s/: .*//' <<<"$found" | sort -u
}

# credit PACKAGE...: their licences, and their versions where scanners of images look for them.
credit() {
  local name status=$root/var/lib/dpkg/status.d
  for name in "${@%:*}"; do copy "/usr/share/doc/$name/copyright"; done
  copy /usr/share/common-licenses
  mkdir -p "$status"
  dpkg-query --status "$@" | awk -v RS= -v folder="$status" '{ print >(folder "/" $2) }'
}

stage_libraries() {
  local libraries packages
  mapfile -t libraries < <(ldd "${programs[@]}" | awk '/\(0x/ { print $(NF - 1) }' | grep ^/ | sort -u)
  copy "${libraries[@]}"
  packages=$(packages_holding "${libraries[@]}")
  # shellcheck disable=SC2086  # One name a word.
  credit $packages ca-certificates netbase
}

# Port 53 takes a capability, and one that a runtime adds reaches no user but root unless the file
# asks for it.
pack() {
  mkdir -p "$context"
  # shellcheck disable=SC2016  # The inner shell expands these.
  fakeroot bash -ec 'chown "$3:$3" "$1/var/lib/gslbd"
    setcap cap_net_bind_service=p "$1/usr/sbin/gslbd"
    tar --create --file "$2" --directory "$1" --sort=name --numeric-owner \
      --xattrs --xattrs-include=security.capability .' pack "$root" "$context/root.tar" "$user"
}

stage_gslbd
stage_system
stage_libraries
pack
