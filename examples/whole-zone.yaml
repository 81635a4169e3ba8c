# A whole domain moved to gslbd: ordinary records come from its zone file, while the apex and a
# wildcard are steered. Replace the placeholder names and addresses before serving it.

nsid: ns1

zones:
  example.com: {file: example.com.zone}

regions:
  us-east-1: {location: [38.9, -77.4]}
  eu-west-1: {location: [53.3, -6.3]}
  ap-south-1: {location: [19.1, 72.9]}

geo:
  # Rules are for where distance misleads: here, an office that leaves through Dublin, and a
  # continent whose cables mostly run north.
  networks:
    192.0.2.0/24: eu-west-1
  continents:
    AF: eu-west-1

# A top-level key that starts with "x-" is there only to be reused.
x-web: &web
  probe: {type: https, path: /healthz, host: example.com}
  endpoints:
    - {region: us-east-1, addresses: [198.51.100.10, "2001:db8:1::10"]}
    - {region: eu-west-1, addresses: [198.51.100.140, "2001:db8:3::10"]}
    - {region: ap-south-1, addresses: [203.0.113.10, "2001:db8:2::10"]}

services:
  example.com:
    <<: *web
    ttl: 1m
    min_ttl: 10s
    address_hints: true  # For the HTTPS record in the zone file.

  "*.shops.example.com": *web
