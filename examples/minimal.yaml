# One name in two regions. Each client goes to the nearer, unless that one fails its probe.
#
# The names and addresses in these examples are placeholders. Put in your own before serving one,
# since gslbd probes every address. `gslbd -c minimal.yaml --check` sends nothing.

zones:
  # Delegate this zone to the machines that run gslbd. Its SOA and NS records are generated.
  gslb.example.com:
    nameservers: [ns1.example.com, ns2.example.com]

regions:
  us-east-1: {location: [38.9, -77.4]}
  ap-south-1: {location: [19.1, 72.9]}

services:
  app.gslb.example.com:
    probe: {type: https, path: /healthz, host: app.example.com}
    endpoints:
      - {region: us-east-1, addresses: [198.51.100.10, "2001:db8:1::10"]}
      - {region: ap-south-1, addresses: [203.0.113.10, "2001:db8:2::10"]}
