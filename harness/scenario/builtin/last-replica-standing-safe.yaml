version: 1
name: last-replica-standing-safe
description: The last replica in the ISR loses power. With eligible leader replicas, a follower that has the data is elected.
fixed: [cluster, topic.replication, topic.min-isr]
needs-kafka: "4.0"
cluster:
  features:
    eligible.leader.replicas.version: 1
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
