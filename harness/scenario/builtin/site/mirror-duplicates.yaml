version: 1
name: mirror-duplicates
description: MirrorMaker is killed before it has saved its position, so it copies the same records again.
fixed: [topic.config.cleanup.policy]
cluster: {brokers: 1, combined: true}
topic:
  config: {cleanup.policy: delete}
workload:
  rate: 300
patience: 3m
expect: [duplicate]
site:
  mirror:
    config: # It saves its position once a minute, which is the default.
      emit.heartbeats.enabled: false
      emit.checkpoints.interval.seconds: 1
      offset.storage.partitions: 1
      status.storage.partitions: 1
  steps:
    - {step: mirror-kill, for: 1s}
