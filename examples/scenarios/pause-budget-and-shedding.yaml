# The pause of pause-retry-storm.yaml. Now the region answers 503 rather than queue more than
# 100 ms of work, and retries may add only a tenth to the load. The outage ends with the pause.
version: 1
title: The same pause, with a retry budget and shedding
config: configs/one-region.yaml
duration: 1m
step: 10ms
regions:
  ap-south-1: {overload: shed, queue: 100ms}
populations:
  india: {near: ap-south-1, rate: 8000}
retries: {timeout: 250ms, attempts: 3, budget: 0.1}
events:
  - {at: 10s, do: pause, region: ap-south-1, for: 500ms}
