# Three tiers each try three times, so a backend that fails is asked 27 times for each request.
# It comes back to many times its capacity.
version: 1
title: Retries at every tier
config: configs/one-region.yaml
duration: 1m
step: 50ms
populations:
  india: {near: ap-south-1, rate: 5000}
retries: {tiers: 3, attempts: 3, backoff: 100ms, jitter: true}
events:
  - {at: 10s, do: refuse, region: ap-south-1, for: 10s}
