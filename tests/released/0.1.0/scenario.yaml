version: 1
title: East hangs
config: nearest.yaml
duration: 1m
populations:
  locals: {near: east, rate: 100, caches: 50}
events:
  - {at: 10s, do: hang, region: east}
