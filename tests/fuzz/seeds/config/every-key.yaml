listen: [127.0.0.1, "[::1]:5300"]
workers: 2
nsid: ns1
cookies: {secret_files: [a, b]}
ejection: {max_share: 0.5}
x-tls: &tls {verify: true, ca_file: a, cert_file: b, key_file: c}
geo:
  databases: a.mmdb
  networks: {10.0.0.0/8: a, "2001:db8::/32": [b, a]}
  countries: {NO: {regions: [a], strict: yes}}
  continents: {EU: b}
zones:
  test: {nameservers: [ns.example, {name: ns.test, addresses: [192.0.2.53]}]}
  z.test.: {nameservers: ns.test}
  example: {file: z}
regions:
  a:
    location: [1, 2]
    capacity: 2
    load:
      url: https://u:p@[::1]:81/m
      format: prometheus
      interval: 1s
      timeout: 500ms
      target: 0.7
      tls: *tls
      headers: {A: b, C: {file: d, prefix: "e "}}
      signals: [{field: 'm{a=~"b.*"}', limit: 1e3, rate: true}]
      ejection: {errors: e, requests: r, threshold: 0.1, min_requests: 5, consecutive: 1, duration: 1m, max_duration: 1h}
  b: {location: [-3, -4], capacity: 1, load: {}}
services:
  "*.test": &s
    ttl: 1m
    min_ttl: 5
    priority: low
    address_hints: false
    all_down: {addresses: [192.0.2.9, "::9"]}
    probe: {type: https, port: 1, host: h.test, method: GET, path: /, expect_status: [200, 300-302], expect_body: ok, tls: {<<: *tls}, interval: 3s, recheck: 1s, timeout: 1s, fall: 1, rise: 1, cooldown: 1s, max_cooldown: 2s}
    endpoints:
      - {region: a, name: x, addresses: [192.0.2.1, "::1"], weight: 2, probe_address: "p.test:80"}
      - {region: a, addresses: 192.0.2.2, weight: 0}
  z.test: {<<: *s, policy: weighted, geo: {countries: {}}}
  c.test:
    policy: failover
    all_down: servfail
    probe: {type: grpc, grpc_service: a.B}
    endpoints: {region: a, cname: lb.example}
