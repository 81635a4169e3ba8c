# Three tiers each try three times, so a backend that fails is asked 27 times for each request.
# It comes back to eight times its capacity, its queue fills, and it never recovers.
version: 1
title: Retries at every tier
config: configs/one-region.yaml
duration: 2m
step: 50ms
regions:
  ap-south-1: {overload: queue}
populations:
  india: {near: ap-south-1, rate: 3000}
retries: {timeout: 250ms, tiers: 3, attempts: 3, backoff: 100ms, jitter: true}
events:
  - {at: 10s, do: refuse, region: ap-south-1, for: 10s}
