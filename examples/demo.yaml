# What `./run demo` serves. The answers are documentation addresses, which nothing contacts: probes
# and load feeds go to three mock regions on loopback.
listen: 127.0.0.1:5300
admin: {listen: "127.0.0.1:5380"} # The status page, and the API that gslbctl uses.

zones:
  gslb.example.com: {nameservers: [ns1.example.com, ns2.example.com]}

regions:
  us-east-1:
    location: [38.9, -77.4]
    load: {url: "http://127.0.0.1:5381/load", interval: 500ms}
  eu-west-1:
    location: [53.3, -6.3]
    load: {url: "http://127.0.0.1:5382/load", interval: 500ms}
  ap-south-1:
    location: [19.1, 72.9]
    load: {url: "http://127.0.0.1:5383/load", interval: 500ms}

services:
  app.gslb.example.com:
    ttl: 3s # Short, so that there is little to wait for. The default is 30s.
    probe: {type: http, path: /healthz}
    endpoints:
      - region: us-east-1
        addresses: [198.51.100.10, "2001:db8:1::10"]
        probe_address: 127.0.0.1:5381
      - region: eu-west-1
        addresses: [192.0.2.10, "2001:db8:2::10"]
        probe_address: 127.0.0.1:5382
      - region: ap-south-1
        addresses: [203.0.113.10, "2001:db8:3::10"]
        probe_address: 127.0.0.1:5383
