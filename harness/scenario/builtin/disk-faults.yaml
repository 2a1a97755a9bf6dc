version: 1
name: disk-faults
description: A slow disk, a failing disk and a power loss each hit one broker, some of them during a process fault.
fixed: [cluster, topic.replication]
topic:
  partitions: 3
steps:
  - {fault: disk-slow, target: broker-1, stall: 300ms, every: 500ms}
  - {fault: pause, target: broker-2, for: 1s}
  - heal: all
  - {fault: disk-stall, target: broker-3}
  - sleep: 500ms
  - {fault: kill, target: broker-3}
  - heal: all
  - wait: {healthy: true, acked: 50}
  - {fault: disk-error, target: broker-1, for: 1s}
  - wait: {healthy: true, acked: 50}
  - {fault: power-loss, target: broker-2, for: 4s}
