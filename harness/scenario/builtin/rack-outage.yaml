version: 1
name: rack-outage
description: Every broker on the largest rack goes down, and the other racks carry on.
fixed: [cluster.min-size, topic.replication]
cluster:
  racks: [a, b, c]
topic:
  partitions: 3
  placement: rack-aware
steps:
  - fault: rack-outage
    rack: a
  - wait: {out-of-isr: "rack:a"}
  - wait: {acked: 200}
  - heal: all
