version: 1
name: rack-loss-safe
description: One rack loses its disks. With rack-aware placement, two replicas are on other racks.
fixed: [cluster, topic.replication]
cluster:
  brokers: 5
  racks: [a, a, a, b, c]
topic:
  placement: rack-aware
steps:
  - wait: {acked: 300}
  - fault: wipe
    target: rack:a
  - heal: all
