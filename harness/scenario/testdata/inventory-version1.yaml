version: 1
cluster-id: "EstateEstateEstate000w"
stop: systemctl stop kafka
start: systemctl start kafka
nodes:
  - id: 0
    name: east
    prefix: ssh -o BatchMode=yes kafka-0 sudo -n
  - id: 100
    prefix: [docker, exec, -i, "the controller"]
    stop: service kafka stop
    start: service kafka start
    agent: /usr/local/bin/ackproof
    dir: /srv/ackproof
