#!/bin/bash
# usage: try_upgrade.sh FOLDER OLD.deb NEW.deb
# Boots a Debian system with no network but loopback, and upgrades gslbd there under a load of
# queries. The system is made in FOLDER, unless an earlier run has done that. Needs root.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=scripts/packages.sh
source "$here/../../scripts/packages.sh"

if (($# != 3 || EUID != 0)); then
  echo "usage, as root: $0 FOLDER OLD.deb NEW.deb" >&2
  exit 2
fi
root=$1

install_packages debootstrap systemd-container
if [[ ! -e $root ]]; then
  debootstrap --variant=minbase --include=systemd,dnsperf,bind9-dnsutils \
    "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$root" >/dev/null
fi
rm -rf "$root/trial"
mkdir "$root/trial"
cp "$2" "$root/trial/old.deb"
cp "$3" "$root/trial/new.deb"
cp "$here/upgrade_under_load.sh" "$root/trial"
for package in "$2" "$3"; do
  chroot "$root" apt-get satisfy -qq --no-install-recommends \
    "$(dpkg-deb --field "$package" Depends)" >/dev/null
done

# systemd runs this command in place of its default target, and then exits with its status.
status=0
systemd-nspawn --quiet --directory="$root" --private-network --register=no --keep-unit \
  --console=passive --boot -- systemd.run=/trial/upgrade_under_load.sh systemd.show_status=no ||
  status=$?
cat "$root/trial/report"
exit $status
