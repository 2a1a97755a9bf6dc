version: 1
name: forced-election
description: An operator forces an unclean election to bring an offline partition back, and loses what the stale replica lacks.
fixed: [cluster, topic.replication, topic.min-isr]
expect: [lost-write]
allow: [vanished-read, offset-conflict, poll-rewind, poll-skip, duplicate, reorder, realtime-order]
steps:
  - {fault: bounce, how: kill, target: broker-2}
  - wait: {healthy: true, acked: 50}
  - {fault: stop, name: stale, target: broker-3}
  - wait: {acked: 100}
  - {fault: kill, target: [broker-1, broker-2]}
  - sleep: 3500ms
  - heal: stale
  - wait: {up: stale, offline: true}
  - {fault: elect, type: unclean}
  - assert: {leader: stale}
