# A gslbd configuration for the scenarios. Capacities are in requests a second.
zones:
  gslb.example.com: {nameservers: [ns1.example.com, ns2.example.com]}
regions:
  ap-south-1: {location: [19.1, 72.9], capacity: 20000, load: {interval: 5s}}     # Mumbai
  ap-southeast-1: {location: [1.4, 103.8], capacity: 12000, load: {interval: 5s}} # Singapore
  eu-west-1: {location: [53.3, -6.3], capacity: 30000, load: {interval: 5s}}      # Dublin
services:
  app.gslb.example.com:
    ttl: 60s
    probe: {type: https, path: /healthz}
    endpoints:
      - {region: ap-south-1, addresses: [203.0.113.10]}
      - {region: ap-southeast-1, addresses: [198.51.100.10]}
      - {region: eu-west-1, addresses: [192.0.2.10]}
