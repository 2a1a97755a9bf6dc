version: 1
name: compaction
description: Leaders are killed and restarted while the log cleaner works on keys that are overwritten and deleted.
fixed: [topic.config.cleanup.policy, topic.config.delete.retention.ms, topic.config.segment.ms,
  topic.config.segment.jitter.ms, topic.config.min.cleanable.dirty.ratio, topic.config.min.compaction.lag.ms,
  cluster.config.log.cleaner.backoff.ms]
cluster:
  config: {log.cleaner.backoff.ms: 200}
topic:
  partitions: 3
  config:
    delete.retention.ms: 86400000 # No replica is away for this long.
workload:
  kind: keyed
steps:
  - wait: {cleaner-removed: value}
  - fault: kill
    target: leader
  - wait: {new-leader: true}
  - wait: {cleaner-removed: value}
  - heal: all
  - wait: {healthy: true}
  - fault: bounce
    target: leader
  - wait: {healthy: true, cleaner-removed: value}
