version: 1
name: follower-fetch
description: Consumers read from the follower in their rack, while it is cut off and killed, and the leader is killed.
fixed: [cluster, cluster.config.replica.selector.class, topic.replication, workload.rack]
cluster:
  racks: [a, b, c]
  config:
    replica.selector.class: org.apache.kafka.common.replica.RackAwareReplicaSelector
workload:
  rack: c # This is the rack of broker-3, which is last in line to lead.
  consumers: 2
steps:
  - wait: {served-by: broker-3}
  - fault: partition
    target: broker-3
    from: leader
  - wait: {out-of-isr: broker-3, acked: 100}
  - heal: all
  - wait: {healthy: true}
  - wait: {served-by: broker-3}
  - fault: kill
    target: broker-3
  - wait: {out-of-isr: broker-3, acked: 100}
  - heal: all
  - wait: {healthy: true}
  - wait: {served-by: broker-3}
  - fault: kill
    target: leader
  - wait: {new-leader: true, acked: 100}
  - wait: {served-by: broker-3}
  - heal: all
