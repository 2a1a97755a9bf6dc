version: 1
name: isr-flap
description: A follower loses its replication link, leaves the ISR and rejoins, twice.
fixed: [cluster.min-size, topic.replication]
steps:
  - fault: cut-link
    target: broker-3
    link: replication
    reject: true
  - wait: {out-of-isr: broker-3}
  - wait: {acked: 50}
  - heal: all
  - wait: {in-isr: broker-3}
  - fault: cut-link
    target: broker-3
    link: replication
    reject: true
  - wait: {out-of-isr: broker-3}
  - wait: {acked: 50}
  - heal: all
  - wait: {in-isr: broker-3}
