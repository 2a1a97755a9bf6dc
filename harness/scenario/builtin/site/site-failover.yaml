version: 1
name: site-failover
description: Moves producers and a consumer group between two mirrored clusters, and measures RPO and RTO.
fixed: [topic.config.cleanup.policy, topic.config.retention.ms, topic.config.retention.bytes]
cluster: # A lab has two of these.
  combined: true
  # This is Kafka's default. It is the one timer of a broker that counts in the recovery time.
  config: {group.initial.rebalance.delay.ms: 3000}
topic:
  partitions: 3
  config: {cleanup.policy: delete, retention.ms: 86400000, retention.bytes: -1}
workload:
  rate: 300
patience: 3m
allow: [duplicate] # This allows only those of a mirror that delivers at least once.
site:
  move-after: 2s
  budget: {recovery-point: 10s, recovery-time: 30s, consumer-resume: 3m}
  mirror: # This is only for a lab, and your own mm2.properties replaces its config.
    config:
      emit.heartbeats.enabled: false
      emit.checkpoints.interval.seconds: 1
      sync.group.offsets.enabled: true
      sync.group.offsets.interval.seconds: 1
      sync.topic.acls.enabled: false
      offset.lag.max: 0
      standby.offset.flush.interval.ms: 1000
      offset.storage.partitions: 1
      status.storage.partitions: 1
  steps:
    - step: switchover
    - step: simulated-loss
    - {step: mirror-kill, for: 1s}
    - step: sudden-loss
    - {step: slow-link, by: 1s, for: 5s}
    - {step: cut-link, for: 5s}
    - step: failback
