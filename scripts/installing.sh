# shellcheck shell=bash
# How the packages of packages.sh are installed on Debian, and looked for elsewhere.

# As in "debian-12".
# shellcheck disable=SC1091
system=$(source /etc/os-release 2>/dev/null && echo "${ID:-}-${VERSION_ID:-}") || system=unknown

is_supported_debian() { [[ $system == debian-1[23] ]]; }

fail() {
  echo "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# One a line, with the virtual packages that they provide.
installed_packages() {
  dpkg-query -W -f '${db:Status-Status} ${Package},${Provides}\n' | sed -n 's/^installed //p' |
    tr , '\n' | awk '{ print $1 }'
}

update_package_lists_once() {
  [[ -n ${package_lists_updated:-} ]] || as_root apt-get update -qq
  package_lists_updated=yes
}

install_packages() {
  if ! is_supported_debian; then
    require_packages "$@"
    return
  fi
  local package installed missing=()
  installed=$(installed_packages)
  for package in "$@"; do
    grep -qxF "$package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  update_package_lists_once
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The shared libraries among the dependencies of a .deb, by the first of any alternatives.
libraries_of() {
  dpkg-deb --field "$1" Depends | tr , '\n' |
    awk '$1 ~ /^lib|-libs$/ && $1 !~ /^libjs-|-perl$/ { print $1 }'
}

# unpack_packages FOLDER PACKAGE...: their files, with none of their scripts run. The libraries that
# they need are installed.
unpack_packages() {
  local folder=$1 package list scratch libraries=()
  shift
  for package in "$@"; do
    list=$folder/.$package.$system
    if [[ ! -e $list ]]; then
      echo "Unpacking $package"
      update_package_lists_once
      mkdir -p "$folder"
      scratch=$(mktemp -d)
      (cd "$scratch" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package")
      dpkg -x "$scratch"/*.deb "$folder"
      libraries_of "$scratch"/*.deb >"$list"
      rm -r "$scratch"
    fi
    mapfile -t -O "${#libraries[@]}" libraries <"$list"
  done
  mapfile -t libraries < <(printf '%s\n' "${libraries[@]}" | sort -u | grep .)
  install_packages "${libraries[@]}"
}

# install_kubernetes FOLDER
install_kubernetes() {
  local folder=$PWD/$1 action=create
  [[ ! -x $folder/bin/kube-apiserver || ! -x $folder/bin/kubectl || ! -x $folder/bin/helm ]] ||
    return 0
  if ! command -v micromamba >/dev/null; then
    echo "The tests against a Kubernetes API server, and of the Helm chart, will be skipped."
    echo "Install micromamba to run them."
    return 0
  fi
  echo "Installing ${KUBERNETES_PACKAGES[*]} into $1"
  [[ ! -d $folder/conda-meta ]] || action=install
  micromamba "$action" --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
    "${KUBERNETES_PACKAGES[@]}"
}

signs_of() {
  local name=${1%-dev}
  if [[ -n ${SIGNS_OF[$1]:-} ]]; then
    echo "${SIGNS_OF[$1]}"
  elif [[ $1 == lib*-dev ]]; then
    echo "module:$name module:${name#lib}"
  else
    echo "$1"
  fi
}

is_present() {
  case $1 in
    module:*) pkg-config --exists "${1#*:}" ;;
    python:*) /usr/bin/python3 -c "import ${1#*:}" ;;
    /*) [[ -e $1 ]] ;;
    *) PATH=$PATH:/usr/sbin:/sbin command -v "$1" ;;
  esac >/dev/null 2>&1
}

# Installs nothing. If any is missing, it lists all that are, and exits.
require_packages() {
  local package sign signs missing=()
  for package in $(printf '%s\n' "$@" | sort -u); do
    signs=$(signs_of "$package")
    for sign in $signs; do
      ! is_present "$sign" || continue 2
    done
    missing+=("$(printf '  %-24s %s' "$package" "${signs// / or }")")
  done
  ((${#missing[@]} > 0)) || return 0
  {
    echo "Packages are installed only on Debian 12 and 13. Install what holds these, and run again:"
    printf '  %-24s %s\n' "Debian's package" "Not found (module: is for pkg-config)"
    printf '%s\n' "${missing[@]}"
  } >&2
  exit 1
}
