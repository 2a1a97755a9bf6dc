version: 1
name: last-replica-standing
description: The last replica in the ISR loses power, is elected again with a short log, and the others truncate (KIP-966).
fixed: [cluster, topic.replication, topic.min-isr, workload.acks, cluster.features.eligible.leader.replicas.version]
needs-kafka: "4.0"
cluster:
  features:
    eligible.leader.replicas.version: 0
expect: [lost-write]
allow: [vanished-read, offset-conflict, poll-rewind, poll-skip, duplicate, reorder, realtime-order]
steps:
  - fault: stop
    target: broker-3
  - wait: {acked: 300}
  - fault: pause
    target: broker-2
  - wait: {isr: 1}
  - fault: power-loss
    target: broker-1
  - heal: power-loss
  - wait: {up: broker-1}
  - wait: {offline: false}
    timeout: 1s
    optional: true
  - heal: all
