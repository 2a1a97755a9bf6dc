version: 1
name: password-rotation
description: The clients' SCRAM password is changed under load, and they must then log in again.
fixed: [cluster.security, topic.replication]
cluster:
  security: sasl-ssl
  sasl-mechanism: scram-sha-512
  inter-broker-mechanism: scram-sha-256
  acls: true
topic:
  partitions: 3
steps:
  - fault: rotate-password
  - wait: {acked: 100}
  - fault: bounce # Open connections outlive their passwords, so this forces new ones.
    target: leader
  - wait: {healthy: true, acked: 100}
