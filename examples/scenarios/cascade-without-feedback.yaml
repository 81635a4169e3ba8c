# Without load feeds, all of Mumbai's traffic goes to the next nearest region. Singapore falls
# under it, and then Dublin under both, though between them they had room for everything.
version: 1
title: A cascade, with load feedback off
config: configs/three-regions.yaml
duration: 10m
feeds: {enabled: false}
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
