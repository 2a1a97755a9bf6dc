version: 1
name: deleted-key-returns-safe
description: The tombstones outlast the replica's absence, so it copies them, and the deleted keys stay deleted.
fixed: [cluster, cluster.config.log.cleaner.backoff.ms, topic.replication, topic.min-isr, workload.acks,
  topic.config.cleanup.policy, topic.config.delete.retention.ms, topic.config.segment.ms,
  topic.config.segment.jitter.ms, topic.config.min.cleanable.dirty.ratio, topic.config.min.compaction.lag.ms]
cluster:
  config: {log.cleaner.backoff.ms: 200}
topic:
  config:
    delete.retention.ms: 86400000
workload:
  kind: keyed
steps:
  - wait: {acked: 500}
  - fault: kill
    name: away
    target: broker-1 # This is the preferred leader.
  - wait: {new-leader: true}
  - wait: {cleaner-removed: tombstone}
    timeout: 7s
    optional: true
  - heal: away
  - wait: {healthy: true}
  - fault: elect
    type: preferred
  - wait: {leader: away}
