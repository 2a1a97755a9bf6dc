version: 1
name: kafka-14139
description: A late request adds a broker to the ISR after its disk was replaced, and that broker is then elected with an empty log (KAFKA-14139).
fixed: [cluster, topic.replication, topic.min-isr, workload.acks]
cluster: {brokers: 2}
topic: {replication: 2, min-isr: 1}
steps:
  - {fault: cut-link, name: lagging, target: follower}
  - wait: {isr: 1, acked: 100}
  - {fault: failpoint, at: isr-request, do: stall, by: 12s}
  - heal: lagging
  - wait: {fired: failpoint}
  - heal: failpoint # The request that it holds still waits out its time.
  - {fault: wipe, target: lagging}
  - {fault: cut-link, target: lagging} # The new disk stays empty.
  - heal: wipe
  - {wait: {in-isr: lagging}, timeout: 14s, optional: true}
  - {fault: kill, target: leader}
  - {wait: {new-leader: true}, timeout: 5s, optional: true}
  - heal: all
