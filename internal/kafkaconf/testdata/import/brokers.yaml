- id: 11
  rack: zone-1
  static:
    default.replication.factor: "3"
    min.insync.replicas: "2"
  default:
    unclean.leader.election.enable: "false"
- id: 12
  rack: zone-2
  static:
    default.replication.factor: "3"
    min.insync.replicas: "2"
  default:
    unclean.leader.election.enable: "false"
- id: 13
  rack: zone-3
  static:
    default.replication.factor: "3"
    min.insync.replicas: "2"
  default:
    unclean.leader.election.enable: "false"
