# Half a second's pause leaves a queue longer than the clients' timeout. They retry, which triples
# the load, so the queue never shortens: the servers spend all their time on requests that nobody
# is waiting for. The outage outlives its cause.
version: 1
title: A 500 ms pause becomes a lasting outage
config: configs/one-region.yaml
duration: 1m
step: 10ms
regions:
  ap-south-1: {overload: queue}
populations:
  india: {near: ap-south-1, rate: 8000}
retries: {timeout: 250ms, attempts: 3}
events:
  - {at: 10s, do: pause, region: ap-south-1, for: 500ms}
