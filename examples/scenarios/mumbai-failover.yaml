# Mumbai goes dark. gslbd knows within 5 s, yet traffic takes another minute to leave, because that
# is how long resolvers keep its address. Compare:
#   gslb-ttl model -c configs/three-regions.yaml --rate 8000
version: 1
title: Mumbai fails at TTL 60
config: configs/three-regions.yaml
duration: 3m
populations:
  india: {near: ap-south-1, rate: 8000, caches: 20000}
  southeast-asia: {near: ap-southeast-1, rate: 5000, caches: 5000}
  europe: {near: eu-west-1, rate: 12000, caches: 5000}
events:
  - {at: 30s, do: hang, region: ap-south-1}
