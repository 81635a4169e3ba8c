# Three regions of unequal size, each reporting its load in a different way. A region that passes
# its target sheds clients to those with headroom, and thumbnails leave before checkout does.
# Replace the placeholder names and addresses before serving it.

zones:
  gslb.example.com:
    nameservers:
      - {name: ns1.gslb.example.com, addresses: 198.51.100.53}
      - {name: ns2.gslb.example.com, addresses: 203.0.113.53}

regions:
  us-east-1:
    location: [38.9, -77.4]
    capacity: 300
    load:
      # Envoy's own statistics. Whichever ceiling is nearest counts.
      url: http://envoy.us-east-1.example.com:9901/stats
      format: envoy
      signals:
        - {field: listener.0.0.0.0_443.ssl.handshake, rate: true, limit: 60000}
        - {field: http.ingress.downstream_cx_active, limit: 500000}
      # Take the region out when it passes its probe but fails real requests.
      ejection:
        errors: cluster.api.upstream_rq_5xx
        requests: cluster.api.upstream_rq_total

  eu-west-1:
    location: [53.3, -6.3]
    capacity: 200
    load:
      url: http://lb.eu-west-1.example.com:9100/metrics
      format: prometheus
      signals:
        # 10 Gbit/s, in bytes.
        - {field: 'node_network_transmit_bytes_total{device="eth0"}', rate: true, limit: 1.25e9}

  ap-south-1:
    location: [19.1, 72.9]
    capacity: 100
    load:
      # Answers with JSON such as {"utilization": 0.62}.
      url: https://capacity.ap-south-1.example.com/load
      target: 0.7

x-endpoints: &endpoints
  - {region: us-east-1, addresses: 198.51.100.10}
  - {region: eu-west-1, addresses: 198.51.100.140}
  - {region: ap-south-1, addresses: 203.0.113.10}

services:
  checkout.gslb.example.com:
    priority: high
    probe: {type: https, path: /healthz, host: checkout.example.com}
    endpoints: *endpoints

  thumbnails.gslb.example.com:
    priority: low
    probe: {type: https, path: /healthz, host: thumbnails.example.com}
    endpoints: *endpoints
