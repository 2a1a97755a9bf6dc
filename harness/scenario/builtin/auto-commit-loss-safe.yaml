version: 1
name: auto-commit-loss-safe
description: With commits after processing, the records are delivered again.
workload:
  kind: group
  members: 1
  commit: manual
  process-time: 1ms
steps:
  - wait: {processed: 300}
  - fault: member-crash
  - heal: all
