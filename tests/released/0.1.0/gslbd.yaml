listen: 127.0.0.53
workers: 1
admin: {listen: 127.0.0.1}
fleet: {node: ns1, etcd: ["http://127.0.0.1:2379"]}
zones:
  example.com:
    nameservers: [ns.example.net]
    dnssec: {keys: keys}
regions:
  east: {location: [0, 0], load: {interval: 2s, ejection: {errors: errors, requests: requests}}}
  west: {location: [0, 10], load: {interval: 2s}}
  south: {location: [-10, 0]}
services:
  app.example.com:
    policy: failover
    probe: {type: http, port: 8080, path: /healthz, interval: 200ms}
    endpoints:
      - {region: east, name: blue, addresses: [127.1.0.1]}
      - {region: west, name: green, addresses: [127.2.0.1]}
      - {region: south, name: red, addresses: [127.3.0.1]}
