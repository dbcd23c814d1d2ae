rules:
  - match: { kind: cluster, name: broken }
    fail: { phase: bootstrap }
