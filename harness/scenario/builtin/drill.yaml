version: 1
name: drill
description: The disaster-recovery drill, against recovery-time budgets. `ackproof drill` runs it.
fixed: [topic.config.cleanup.policy, topic.config.retention.ms, topic.config.retention.bytes]
cluster: # These settings are only for a drill on a lab.
  controllers: 3
  timers: default
  jvm: full
topic:
  partitions: 3
  config: {cleanup.policy: delete, retention.ms: 86400000, retention.bytes: -1}
workload:
  rate: 300
patience: 10m
budget:
  partition-unavailable: 10s
  controller-switch: 3s
steps:
  - {name: preferred-election, fault: elect, rotate: true}
  - wait: {healthy: true, acked: 300}
  - {name: lost-reply, fault: drop-reply} # This forces a retry, which could write a duplicate.
  - wait: {healthy: true, acked: 300}
  - {name: graceful-stop, fault: stop, target: leader, for: 5s}
  - wait: {healthy: true, acked: 300}
  - {name: port-drop, fault: drop, target: leader, port: 9092, for: 5m}
  # Up to 1,000 writes were held up, and the producers waited for them. This lets new writes reach every partition.
  - wait: {healthy: true, acked: 1300}
  - {name: controller-stop, fault: stop, target: controller, for: 5s}
  - wait: {healthy: true, acked: 300}
  # Each of these lasts longer than a broker's session, so that Kafka has to recover without the node.
  - {name: controller-kill, fault: kill, target: controller, for: 20s}
  - wait: {healthy: true, acked: 300}
  - {name: hard-kill, fault: kill, target: leader, for: 20s}
  - wait: {healthy: true, acked: 300}
  - {name: isolation, fault: isolate, target: leader, for: 25s}
  - wait: {healthy: true, acked: 300}
  # This needs racks, and `ackproof drill` takes it only when --steps names it.
  - {name: zone-loss, fault: kill, target: leader-rack, for: 20s, optional: true}
