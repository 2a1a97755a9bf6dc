- name: audit
  replicas: [[11, 12, 13]]
  dynamic:
    cleanup.policy: compact
    min.insync.replicas: "2"
  inherited:
    unclean.leader.election.enable: "false"
- name: orders
  replicas: [[12, 13, 11], [13, 11, 12]]
  inherited:
    min.insync.replicas: "2"
    unclean.leader.election.enable: "false"
