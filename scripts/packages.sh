# shellcheck shell=bash
# The Debian packages that each job needs, by names that Debian 12 and 13 share.
# shellcheck disable=SC2034  # The lists are used by the scripts that source this file.

BUILD_PACKAGES=(
  ca-certificates cmake g++ ninja-build pkgconf
  libcli11-dev libcurl4-openssl-dev libfmt-dev libldns-dev libmaxminddb-dev libsodium-dev
  libspdlog-dev libssl-dev libuv1-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
  clang libbpf-dev libxdp-dev
  libc-ares-dev libcsv-dev libmicrohttpd-dev libre2-dev libsqlite3-dev libsystemd-dev
)
DEMO_PACKAGES=(bind9-dnsutils curl)
TEST_PACKAGES=(
  bubblewrap procps umoci
  chromium chromium-driver git
  knot-dnsutils python3-certbot python3-dnspython
  bind9-utils ethtool iproute2 libbenchmark-dev libgmock-dev libgtest-dev netbase nftables openssl
)
PACKAGING_PACKAGES=(dpkg-dev)
IMAGE_PACKAGES=(buildah ca-certificates fakeroot libcap2-bin netbase uidmap)
LINT_PACKAGES=(clang clang-format clang-tidy git libclang-rt-dev mold shellcheck)

# Servers that tests run as peers. Installing them would enable their daemons, so they are only
# unpacked, under build/peers. The libraries that they depend on are installed.
PEER_PACKAGES=(
  bind9 certbot dnsdist etcd-server haproxy nginx nsd pebble prometheus prometheus-node-exporter
  python3-certbot-dns-rfc2136 unbound
)

# What Debian lacks, from conda-forge.
KUBERNETES_PACKAGES=(kubernetes-client=1.34 kubernetes-helm=4 kubernetes-server=1.34)

# The servers that the benchmark runs, unpacked like those above.
BENCH_PEERS=(etcd-server gdnsd knot knot-module-geoip nsd pdns-backend-geoip pdns-server)
BENCH_PACKAGES=(bind9-dnsutils curl iproute2 openssl)

# How to tell on another system that what a package holds is there: by a program, a pkg-config
# module, a Python module or a file. Any one of several will do. A package that is not listed is
# taken for a program of its name, or if it is libNAME-dev, for the module NAME or libNAME.
declare -A SIGNS_OF=(
  [bind9-dnsutils]=dig
  [bind9-utils]=named-checkzone
  [bubblewrap]=bwrap
  [ca-certificates]="/etc/ssl/certs /etc/pki/tls/certs"
  [chromium]="chromium chromium-browser"
  [chromium-driver]=chromedriver
  [dpkg-dev]=dpkg-shlibdeps
  [g++]="${CXX:-c++ g++ clang++}"
  [iproute2]=ip
  [knot-dnsutils]=kdig
  [libc-ares-dev]=module:libcares
  [libcap2-bin]=setcap
  [libclang-rt-dev]=clang
  [libcli11-dev]=module:CLI11
  [libcsv-dev]="/usr/include/csv.h /usr/local/include/csv.h"
  [libcurl4-openssl-dev]=module:libcurl
  [libuv1-dev]=module:libuv
  [netbase]=/etc/services
  [nftables]=nft
  [ninja-build]=ninja
  [nlohmann-json3-dev]=module:nlohmann_json
  [pkgconf]=pkg-config
  [procps]=pgrep
  [python3-certbot]=python:certbot
  [python3-dnspython]=python:dns
  [tor-geoipdb]="${GSLB_TOR_GEOIP_DIR:-/usr/share/tor}/geoip6"
  [uidmap]=newuidmap
  [zlib1g-dev]=module:zlib
)

# shellcheck source=scripts/installing.sh
source "$(dirname "${BASH_SOURCE[0]}")/installing.sh"

# Debian 13 has taken it out of prometheus.
[[ $system != debian-13 ]] || PEER_PACKAGES+=(promtool)
