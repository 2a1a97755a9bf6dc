version: 1
name: auto-commit-loss-safe
description: A consumer commits only after processing, so what it had polled is delivered again after its crash.
workload:
  kind: group
  members: 1
  commit: manual
  process-time: 1ms
steps:
  - wait: {processed: 300}
  - fault: member-crash
  - heal: all
