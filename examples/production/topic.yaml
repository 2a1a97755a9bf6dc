apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata:
  name: account-balances
spec:
  replicas: 3
  config:
    cleanup.policy: compact
    min.insync.replicas: 2
