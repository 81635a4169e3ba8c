# A client mix, for gslb-ttl model --clients FILE. The shares are made up: measure your own.
version: 1
clients:
  browsers: {share: 0.6, client_cache: 60s, connection_lifetime: 30s}
  services: {share: 0.3, client_cache: 30s}
  behind slow resolvers: {share: 0.08, resolver_floor: 120s}
  devices: {share: 0.02, tail: 20m}
