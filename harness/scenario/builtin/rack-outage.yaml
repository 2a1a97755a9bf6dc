version: 1
name: rack-outage
description: One of three racks goes dark, and the other two carry on.
fixed: [cluster, topic.replication]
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
