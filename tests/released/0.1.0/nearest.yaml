zones:
  example.com: {nameservers: [ns.example.net]}
regions:
  east: {location: [0, 0], capacity: 200}
  west: {location: [0, 10], capacity: 200}
services:
  app.example.com:
    probe: {type: http, port: 8080, path: /healthz}
    endpoints:
      - {region: east, addresses: [127.1.0.1]}
      - {region: west, addresses: [127.2.0.1]}
