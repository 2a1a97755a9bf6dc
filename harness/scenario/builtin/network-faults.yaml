version: 1
name: network-faults
description: Every kind of network fault is applied, and some of them overlap.
fixed: [cluster, topic.replication]
topic:
  partitions: 3
steps:
  - {fault: isolate, target: leader, for: 1s}
  - {fault: split, for: 1s}
  - {fault: bridge, target: controller, for: 1s}
  - {fault: one-way, target: leader, direction: out, for: 1s}
  - {fault: cut-link, target: leader, link: client, reject: true, for: 1s}
  - {fault: cut-link, target: follower, link: controller, for: 1s}
  - wait: {healthy: true, acked: 50}
  - {fault: packet-loss, target: leader, percent: 10}
  - {fault: delay, target: leader, by: 40ms, jitter: 20ms}
  - {fault: bandwidth, target: leader, kilobytes-per-second: 20}
  - sleep: 2s
  - heal: all
