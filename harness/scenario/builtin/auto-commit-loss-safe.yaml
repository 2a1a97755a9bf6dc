version: 1
name: auto-commit-loss-safe
description: With commits after processing, the records are delivered again.
workload:
  kind: group
  members: 1
  commit: manual
  process-time: 3ms # slower than the producers, so that batches grow
steps:
  - wait: {acked: 1200}
  - fault: member-crash
  - heal: all
