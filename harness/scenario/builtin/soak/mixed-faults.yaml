version: 1
name: mixed-faults
description: Kills, pauses, network cuts and disk faults follow each other, all within what min ISR 2 promises to survive.
topic: {partitions: 3}
steps:
  - {fault: kill, target: 'leader:0'}
  - wait: {new-leader: true, acked: 100}
  - heal: all
  - wait: {healthy: true, acked: 100}
  - {fault: isolate, target: 'leader:1'}
  - wait: {partition: 1, new-leader: true, acked: 100}
  - heal: all
  - wait: {healthy: true, acked: 100}
  - {fault: pause, target: 'followers:2'}
  - wait: {partition: 2, isr: 1}
  - heal: all
  - wait: {healthy: true, acked: 100}
  - {fault: disk-stall, target: 'leader:2', for: 4s}
  - wait: {healthy: true, acked: 100}
  - {fault: power-loss, target: 'leader:1'}
  - wait: {partition: 1, new-leader: true, acked: 100}
  - heal: all
  - wait: {healthy: true, acked: 100}
  - {fault: kill, target: controller, for: 1s}
  - wait: {healthy: true, acked: 100}
  - {fault: elect, rotate: true}
