version: 1
name: auto-commit-loss
description: A timer commits what a consumer has polled, and the consumer crashes before it has processed it.
fixed: [workload.commit]
workload:
  kind: group
  members: 1
  commit: auto
  process-time: 1ms
expect: [unprocessed]
steps:
  - wait: {processed: 300}
  - fault: member-crash
  - heal: all
