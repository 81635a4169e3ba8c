#!/bin/bash
# What try_upgrade.sh runs inside its system: installs old.deb, signs a zone, drains a region, and
# installs new.deb while dnsperf asks. It fails if a query, the drain or the key is lost.
set -euo pipefail
cd "$(dirname "$0")"
exec >report 2>&1

readonly ZONE=gslb.example.com
readonly APP=app.$ZONE

fail() {
  journalctl --unit=gslbd --output=cat --lines=40
  echo "FAILED: $1"
  exit 1
}

ask() { dig @127.0.0.1 +short "$@"; }
main_process() { systemctl show --property=MainPID --value gslbd; }
what_must_last() {
  ask $ZONE DNSKEY
  gslbctl dnssec ds $ZONE
  ask $APP +subnet=49.36.100.0/24
  gslbctl status | grep --count "kept across the upgrade"
}

dpkg --purge gslbd >/dev/null 2>&1
rm -rf /etc/gslbd
dpkg --install old.deb >/dev/null
sed -i "/nameservers:/a\\    dnssec: {keys: keys/}" /etc/gslbd/gslbd.yaml
gslbctl dnssec keygen $ZONE >/dev/null
systemctl start gslbd
gslbctl drain ap-south-1 --reason "kept across the upgrade" >/dev/null
before=$(what_must_last)
old_process=$(main_process)
echo "Serving with $(gslbd --version)"

echo "$APP A" >queries
dnsperf -s 127.0.0.1 -d queries -D -Q 5000 -l 120 -S 1 >dnsperf.log &
load=$!
until grep -q '^[0-9.]*: ' dnsperf.log; do sleep 0.1; done
dpkg --install --force-confold new.deb >/dev/null
timeout 60 tail --pid="$old_process" -s 0.1 -f /dev/null || fail "the old process did not leave"
# A query that the old process took with it counts as lost only after dnsperf's 5 s.
sleep 6
kill -INT $load
wait $load

grep -e Queries -e 'Response codes' dnsperf.log
grep -q 'Queries lost: *0 ' dnsperf.log || fail "queries were lost"
grep -q 'Response codes: *NOERROR [0-9]* (100.00%)$' dnsperf.log || fail "queries failed"
[[ /proc/$(main_process)/exe -ef /usr/sbin/gslbd ]] || fail "the new program is not the service"
[[ $(what_must_last) == "$before" ]] || fail "a key or the drain was lost"
systemctl restart gslbd
[[ $(what_must_last) == "$before" ]] || fail "a key or the drain was lost in the next restart"
echo "Passed: upgraded to $(gslbd --version)"
