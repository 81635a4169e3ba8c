#!/bin/bash
# usage: make_package.sh BUILD_FOLDER
# Makes gslbd_VERSION_ARCH.deb in a finished build, from what `cmake --install` installs.
set -euo pipefail
umask 022
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
template=$build/packaging/control

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
# dpkg-shlibdeps expects the layout of a source package.
root=$scratch/debian/gslbd
doc=$root/usr/share/doc/gslbd

field() { sed -n "s/^$1: //p" "$template"; }

stage_files() {
  DESTDIR=$root cmake --install "$build" --prefix /usr >/dev/null
  strip --remove-section=.comment --remove-section=.note "$root"/usr/{bin,sbin}/*
  # Debian 12 keeps units under /lib.
  mv "$root/usr/lib" "$root/lib"
  install -D -m 0644 "$here/../gslbd.yaml" "$root/etc/gslbd/gslbd.yaml"
  install -D -m 0644 "$here/lintian-overrides" "$root/usr/share/lintian/overrides/gslbd"
  cat "$here/copyright" "$here/../countries.txt" >"$doc/copyright"
  printf 'gslbd (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' "$(field Version)" \
    "Built from the source tree, whose git history lists the changes." "$(field Maintainer)" \
    "$(date -R -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")" | gzip -9n >"$doc/changelog.gz"
}

linked_packages() {
  cd "$scratch"
  touch debian/control
  dpkg-shlibdeps -O --warnings=0 "$root"/usr/{bin,sbin}/* | sed 's/^shlibs:Depends=//'
}

write_control_files() {
  local libraries size
  size=$(du -sk --apparent-size "$root" | cut -f 1)
  mkdir "$root/DEBIAN"
  libraries=$(linked_packages)
  sed "/^Depends:/s/\$/, $libraries/
       /^Version:/a Architecture: $(dpkg --print-architecture)\nInstalled-Size: $size" \
    "$template" >"$root/DEBIAN/control"
  install -m 0755 "$here"/{postinst,prerm,postrm} "$root/DEBIAN"
  echo /etc/gslbd/gslbd.yaml >"$root/DEBIAN/conffiles"
  (cd "$root" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
}

stage_files
write_control_files
dpkg-deb --root-owner-group --build "$root" "$build"
