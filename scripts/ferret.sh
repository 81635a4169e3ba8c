#!/bin/bash
# usage: ferret.sh PROGRAMS_FOLDER CHECKER
# Serves the zones of the Ferret lookup cases (Kakarla et al.), and has CHECKER compare the answers.
set -euo pipefail

# In a network of its own, so that the port is free.
if [[ -z ${GSLB_IN_PRIVATE_NETWORK:-} ]]; then
  GSLB_IN_PRIVATE_NETWORK=yes exec unshare --map-root-user --net "$0" "$@"
fi
ip link set lo up

port=5300
folder=$(mktemp -d)
trap 'kill ${server:+"$server"} || true; rm -r "$folder"' EXIT

"$2" zones "$folder"
echo "listen: 127.0.0.1:$port" >>"$folder/zones.yaml"
"$1/gslbd" -c "$folder/zones.yaml" 2>"$folder/log" &
server=$!
until grep -q ' serving ' "$folder/log"; do
  kill -0 "$server" || { grep -v ': warning: ' "$folder/log"; exit 1; }
  sleep 0.1
done
"$2" check "$port"
