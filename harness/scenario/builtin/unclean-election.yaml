version: 1
name: unclean-election
description: A replica that is far behind is elected, and the others truncate to match it.
fixed: [cluster, topic.replication, topic.min-isr, topic.config.unclean.leader.election.enable]
needs-kafka: "3.9"
topic:
  config:
    unclean.leader.election.enable: true
expect: [lost-write, vanished-read]
allow: [offset-conflict, poll-rewind, poll-skip, duplicate, reorder, realtime-order]
steps:
  - fault: stop
    name: stale
    target: broker-3
  - wait: {acked: 300}
  - fault: kill
    target: [broker-1, broker-2]
  - sleep: 3500ms # Their sessions must expire. No broker is up that a wait step could ask.
  - heal: stale
  - wait: {up: stale}
  - wait: {leader: stale}
    timeout: 2s
    optional: true
  - heal: all
