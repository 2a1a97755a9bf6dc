version: 1
name: mirror-duplicates-safe
description: With exactly-once, MirrorMaker is killed and copies no record twice.
fixed: [topic.config.cleanup.policy]
cluster: {brokers: 1, combined: true}
topic:
  config: {cleanup.policy: delete}
workload:
  rate: 300
patience: 3m
site:
  mirror:
    exactly-once: true
    config:
      # After a restart, MirrorMaker waits until its last transaction has timed out, which by default takes a minute.
      standby.producer.transaction.timeout.ms: 10000
      emit.heartbeats.enabled: false
      emit.checkpoints.interval.seconds: 1
      offset.storage.partitions: 1
      status.storage.partitions: 1
  steps:
    - {step: mirror-kill, for: 1s}
