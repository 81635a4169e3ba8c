%YAML 1.2
---
zones:
  ? a.test
  : nameservers:
    - !!str 'ns.b.test'
nsid: >-
  folded
  text
...
