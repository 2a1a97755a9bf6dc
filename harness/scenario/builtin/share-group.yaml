version: 1
name: share-group
description: A member of a share group crashes, and the leaders and the share coordinator are killed.
needs-kafka: "4.2"
fixed: [cluster, topic.replication]
cluster:
  config:
    share.coordinator.state.topic.num.partitions: 1 # This gives every partition the same share coordinator.
    group.share.delivery.count.limit: 10
    # A crashed member keeps its partitions until its session ends, and a record that it holds until the lock does.
    group.share.session.timeout.ms: 3000
    group.share.min.session.timeout.ms: 3000
    group.share.heartbeat.interval.ms: 500
    group.share.min.heartbeat.interval.ms: 500
    group.share.record.lock.duration.ms: 4000
    group.share.min.record.lock.duration.ms: 4000
topic:
  partitions: 3
workload:
  kind: share
  rate: 300
steps:
  - wait: {processed: 200}
  - fault: member-crash
  - wait: {processed: 200}
  - heal: all
  # Each broker leads a partition, and one of them is the share coordinator until it is killed.
  - fault: kill
    target: broker-1
  - wait: {out-of-isr: broker-1}
  - wait: {processed: 200}
  - heal: all
  - wait: {healthy: true}
  - fault: kill
    target: broker-2
  - wait: {out-of-isr: broker-2}
  - wait: {processed: 200}
  - heal: all
  - wait: {healthy: true}
  - fault: kill
    target: broker-3
  - wait: {out-of-isr: broker-3}
  - wait: {processed: 200}
  - heal: all
