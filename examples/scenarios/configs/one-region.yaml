# With nowhere to fail over to, only the clients' own behaviour decides what happens.
zones:
  gslb.example.com: {nameservers: [ns1.example.com, ns2.example.com]}
regions:
  ap-south-1: {location: [19.1, 72.9], capacity: 10000}
services:
  app.gslb.example.com:
    probe: {type: https, path: /healthz}
    endpoints:
      - {region: ap-south-1, addresses: [203.0.113.10]}
