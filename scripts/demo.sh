#!/bin/bash
# usage: demo.sh BIN_FOLDER [--once]
# Serves examples/demo.yaml beside three mock regions, and shows a failover, a spill, a drain and a
# canary.
set -euo pipefail

if (($# == 0 || $# > 2)) || [[ ${2:---once} != --once ]]; then
  echo "usage: ./run demo [--once]" >&2
  exit 2
fi
bin=$1
once=${2:-}

readonly NAME=app.gslb.example.com
readonly SHOP=shop.gslb.example.com
readonly MUMBAI=49.36.100.0/24
readonly PAGE=http://127.0.0.1:5380/
readonly DIG=(dig @127.0.0.1 -p 5300)
declare -rA MOCK=([us-east-1]=127.0.0.1:5381 [eu-west-1]=127.0.0.1:5382 [ap-south-1]=127.0.0.1:5383)
declare -rA LABEL=([198.51.100.10]=us-east-1 [192.0.2.10]=eu-west-1 [203.0.113.10]=ap-south-1
  [198.51.100.21]=stable [198.51.100.22]=canary)

folder=$(mktemp -d)
children=()
readonly GSLBCTL=("$(realpath "$bin")/gslbctl" -c "$folder/gslbd.yaml")

clean_up() {
  kill "${children[@]}" 2>/dev/null || true
  wait
  rm -r "$folder"
}
trap clean_up EXIT
trap 'exit 0' INT TERM

# start LOG COMMAND...
start() {
  "${@:2}" >"$folder/$1.log" 2>&1 &
  children+=($!)
}

give_up() {
  echo "The demo stopped: $1" >&2
  cat "$folder"/*.log >&2
  exit 1
}

# wait_until COMMAND...
wait_until() {
  local deadline=$((SECONDS + 60)) child
  until "$@"; do
    for child in "${children[@]}"; do
      kill -0 "$child" 2>/dev/null || give_up "one of its programs has exited."
    done
    ((SECONDS < deadline)) || give_up "it waited a minute for: $*"
    sleep 0.05
  done
}

heading() { printf '\n== %s\n' "$1"; }

logged() { grep -q "$1" "$folder/gslbd.log"; }

show_log() {
  wait_until logged "$1"
  grep "$1" "$folder/gslbd.log" | tail -n 1 | sed 's/^/log: /'
}

# control REGION SETTING
control() { curl -fs --noproxy '*' -o /dev/null -X POST "http://${MOCK[$1]}/control?$2"; }

show_answer() {
  echo "\$ ${DIG[*]} $NAME +subnet=$1"
  "${DIG[@]}" "$NAME" "+subnet=$1" +noall +comments +answer | grep -e CLIENT-SUBNET -e "^$NAME"
  echo "That is $(region_for "$1")."
}

region_for() {
  local address
  address=$("${DIG[@]}" "$NAME" "+subnet=$1" +short)
  echo "${LABEL[${address:-none}]:-no region}"
}

mumbai_has_moved() { [[ $(region_for $MUMBAI) != ap-south-1 ]]; }

# tally NAME: how many of 200 neighbouring Indian subnets each endpoint gets.
tally() {
  local count address
  printf "$1 +subnet=49.36.%d.0/24\n" {0..199} | "${DIG[@]}" +short -f - | sort | uniq -c |
    while read -r count address; do printf '%5d  %s\n' "$count" "${LABEL[$address]}"; done
}

all_are_home() { [[ $(tally $NAME) == "  200  ap-south-1" ]]; }

# canary_has_at_least SUBNETS
canary_has_at_least() { (($(tally $SHOP | awk '$2 == "canary" { n = $1 } END { print +n }') >= $1)); }

# Clients on three continents, so that the status page has answers to chart.
keep_asking() {
  while sleep 1; do
    printf "$NAME +subnet=%s.0/24\n" {49.36,18.9,80.128}.{0..19} |
      "${DIG[@]}" +short -f - >/dev/null || true
  done
}

show_gslbctl() {
  echo "\$ gslbctl $*"
  "${GSLBCTL[@]}" "$@"
  echo
}

start_everything() {
  local region
  for region in "${!MOCK[@]}"; do
    start "$region" "$bin/gslb-mock-region" --listen "${MOCK[$region]}"
    wait_until control "$region" utilization=0.4
  done
  cp "$(dirname "$0")/../examples/demo.yaml" "$folder/gslbd.yaml"
  start gslbd "$bin/gslbd" -c "$folder/gslbd.yaml"
  show_log serving
  start clients keep_asking
  echo "Follow along on the status page: $PAGE"
}

show_geography() {
  heading "A client in Mumbai gets the nearest region, and so does one in Boston"
  show_answer $MUMBAI
  show_answer 18.9.22.0/24
}

show_failover() {
  heading "ap-south-1 starts to fail its health check"
  local began=${EPOCHREALTIME//[.,]/} took
  control ap-south-1 health=503
  wait_until mumbai_has_moved
  took=$(((${EPOCHREALTIME//[.,]/} - began) / 100000))
  show_log "is down"
  show_answer $MUMBAI
  echo "The answer moved after $((took / 10)).$((took % 10)) s."
}

show_recovery() {
  heading "It recovers, and takes its clients back gradually"
  control ap-south-1 health=ok
  show_log "is up"
  echo "200 Indian subnets, just now:"
  tally $NAME
  wait_until all_are_home
  echo "And once it has warmed up:"
  tally $NAME
  show_answer $MUMBAI
}

show_spill() {
  heading "It reports 130% utilization, so some of its subnets spill to regions with headroom"
  control ap-south-1 utilization=1.3
  show_log "shedding load: "
  tally $NAME
  control ap-south-1 utilization=0.4
  wait_until all_are_home
  echo "It cools down, and they return:"
  tally $NAME
}

show_drain() {
  heading "An operator drains it, and asks why Mumbai now goes where it does"
  show_gslbctl drain ap-south-1 --reason maintenance
  show_gslbctl explain $NAME --client $MUMBAI
  show_gslbctl undrain ap-south-1
}

show_canary() {
  heading "A team adds a service through the API, with no reload, and shifts it to a canary"
  tee "$folder/shop.yaml" <<END
services:
  $SHOP:
    policy: weighted
    probe: {type: http, path: /healthz}
    endpoints:
      - {region: us-east-1, name: stable, weight: 100, addresses: 198.51.100.21, probe_address: "${MOCK[us-east-1]}"}
      - {region: us-east-1, name: canary, weight: 0, addresses: 198.51.100.22, probe_address: "${MOCK[us-east-1]}"}
END
  (cd "$folder" && show_gslbctl apply shop.yaml)
  tally $SHOP
  show_gslbctl weight $SHOP stable=0 canary=100 --ramp 4s
  wait_until canary_has_at_least 50
  echo "On the way:"
  tally $SHOP
  wait_until canary_has_at_least 200
  echo "And at the end:"
  tally $SHOP
}

suggest_commands() {
  heading "Still serving; Ctrl-C stops. Open $PAGE and, in another terminal, try:"
  cat <<END
  alias gslbctl='${GSLBCTL[*]}'
  gslbctl status
  gslbctl revisions
  gslbctl whatif --lose eu-west-1
  gslbctl drain eu-west-1 --ramp 20s --for 1m
  ${DIG[*]} $NAME +subnet=$MUMBAI
  ${DIG[*]} $NAME AAAA +subnet=80.128.0.0/24
  curl -X POST 'http://${MOCK[ap-south-1]}/control?health=hang'       # or ok, or 503
  curl -X POST 'http://${MOCK[eu-west-1]}/control?utilization=1.2'

END
}

start_everything
show_geography
show_failover
show_recovery
show_spill
show_drain
show_canary
[[ -z $once ]] || exit 0

suggest_commands
tail -n 0 -f "$folder/gslbd.log" &
children+=($!)
wait
