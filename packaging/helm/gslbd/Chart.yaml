apiVersion: v2
name: gslbd
description: Authoritative nameserver for global load balancing
type: application
version: 0.2.0
appVersion: 0.2.0
# The image has no shell, so a pod waits before it stops by the sleep action, which needs 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [dns, gslb]
