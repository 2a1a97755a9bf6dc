version: 1
name: unclean-election-safe
description: With unclean election off, the partition is unavailable until an in-sync replica is back, and loses nothing.
fixed: [cluster, topic.replication, topic.min-isr]
needs-kafka: "3.9"
topic:
  config:
    unclean.leader.election.enable: false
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
