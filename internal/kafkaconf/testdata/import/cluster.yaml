# A made-up import of format 1, with most defaults left out. Later releases must still read it.
ackproof-import: 1
kafka: "3.9"
zookeeper: false
controllers: 3
combined: true
metadata-version: 3.9-IV0
features:
  kraft.version: 0
dynamic-default:
  log.retention.ms: "86400000"
