version: 1
name: rack-loss
description: All three replicas are on one rack, and that rack loses its disks.
fixed: [cluster, topic.replication]
cluster:
  brokers: 5
  racks: [a, a, a, b, c]
topic:
  placement: in-order
expect: [lost-write]
allow: [vanished-read, offset-conflict, poll-rewind, poll-skip, duplicate, reorder, realtime-order]
steps:
  - wait: {acked: 300}
  - fault: wipe
    target: rack:a
  - heal: all
