version: 1
name: certificate-expiry
description: The leader's certificate for replication expires, and a follower that restarts cannot rejoin the ISR.
fixed: [cluster.security, cluster.min-size, topic.replication, topic.min-isr]
cluster:
  security: sasl-ssl
  sasl-mechanism: plain
steps:
  - fault: expire-certificate
    target: leader
  - fault: bounce # Open connections outlive their certificates, so this forces a new one.
    target: follower
  - wait: {up: bounce, on: bounce, logged: SSL handshake failed}
  - assert: {out-of-isr: bounce}
    for: 1s
  - wait: {acked: 100}
  - heal: all
