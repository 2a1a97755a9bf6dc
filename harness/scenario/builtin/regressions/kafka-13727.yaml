version: 1
name: kafka-13727
description: The log cleaner stops in the middle of a segment and forgets the aborts after that point, so aborted records are read (KAFKA-13727).
fixed: [cluster, cluster.config.log.cleaner.dedupe.buffer.size, cluster.config.log.cleaner.backoff.ms,
  cluster.config.log.cleaner.io.buffer.load.factor, topic.replication, topic.min-isr,
  topic.config.cleanup.policy, topic.config.segment.ms,
  topic.config.min.cleanable.dirty.ratio, topic.config.min.compaction.lag.ms]
cluster:
  brokers: 1
  config:
    log.cleaner.dedupe.buffer.size: 2097152
    log.cleaner.io.buffer.load.factor: 0.001 # The cleaner's map holds about 90 keys, which is less than a segment has.
    log.cleaner.backoff.ms: 200
topic:
  replication: 1
  config: {cleanup.policy: compact, segment.ms: 1000, min.cleanable.dirty.ratio: 0}
workload: {kind: transaction, producers: 2, transaction-size: 4, abort-every: 2}
steps:
  - wait: {logged: Log cleaner thread 0 cleaned log}
  - wait: {acked: 500}
