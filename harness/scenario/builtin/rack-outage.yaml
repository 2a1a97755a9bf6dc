version: 1
name: rack-outage
description: The largest rack goes dark, and the others carry on.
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
