# The failure of cascade-without-feedback.yaml. With load feeds, gslbd shares Mumbai's traffic out
# by capacity, and holds both survivors below theirs.
version: 1
title: The same failure, with load feedback on
config: configs/three-regions.yaml
duration: 10m
feeds: {enabled: true}
regions:
  ap-south-1: &fragile {collapse: {above: 1.2, after: 20s}}
  ap-southeast-1: *fragile
  eu-west-1: *fragile
populations:
  india: {near: ap-south-1, rate: 13000, caches: 5000}
  southeast-asia: {near: ap-southeast-1, rate: 6000, caches: 5000}
  europe: {near: eu-west-1, rate: 18000, caches: 5000}
events:
  - {at: 60s, do: hang, region: ap-south-1}
