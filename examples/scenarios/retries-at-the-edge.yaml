# The failure of retries-at-every-tier.yaml, when only the edge retries: three times the load, and
# normal service as soon as the backend is back.
version: 1
title: Retries at the edge only
config: configs/one-region.yaml
duration: 2m
step: 50ms
regions:
  ap-south-1: {overload: queue}
populations:
  india: {near: ap-south-1, rate: 3000}
retries: {timeout: 250ms, tiers: 1, attempts: 3, backoff: 100ms, jitter: true}
events:
  - {at: 10s, do: refuse, region: ap-south-1, for: 10s}
