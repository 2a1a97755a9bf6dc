# A StatefulSet of Kafka nodes that are each a broker and a controller. It is a template of Go's.
{{- if not .NoVolume}}{{range .Ordinals}}
apiVersion: v1
kind: PersistentVolume
metadata: {name: "{{$.Name}}-{{.}}"}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: "/var/lib/volumes/{{$.Name}}-{{.}}", type: DirectoryOrCreate}
  claimRef: {namespace: default, name: "data-{{$.Name}}-{{.}}"}
---
{{- end}}{{end}}
apiVersion: v1
kind: Service
metadata: {name: "{{.Name}}"}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: "{{.Name}}"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: "{{.Name}}"}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: "{{.Name}}"}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: "{{.Name}}"}
spec:
  serviceName: "{{.Name}}"
  replicas: {{.Nodes}}
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: "{{.Name}}"}}
  template:
    metadata:
      labels: {app: "{{.Name}}", tier: data}
    spec:
      shareProcessNamespace: {{not .AsPID1}}
      containers:
        - name: kafka
          image: ackproof.localhost/ackproof:local
          env:
            - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          command:
            - sh
            - -ec
            - |
              host=$HOSTNAME.{{.Name}}.default.svc.cluster.local
              cat >server.properties <<END
              node.id=${HOSTNAME##*-}
              process.roles=broker,controller
              controller.quorum.voters={{.Voters}}
              controller.listener.names=CONTROLLER
              listeners=CLIENT://:9092,REPLICATION://:9093,CONTROLLER://:9094
              advertised.listeners=CLIENT://{{if .AdvertisesIP}}$IP{{else}}$host{{end}}:9092,REPLICATION://$host:9093
              listener.security.protocol.map=CLIENT:PLAINTEXT,REPLICATION:PLAINTEXT,CONTROLLER:PLAINTEXT
              inter.broker.listener.name=REPLICATION
              log.dirs=/data/kafka
              log.cleaner.enable=false
              broker.session.timeout.ms=4000
              broker.heartbeat.interval.ms=500
              socket.connection.setup.timeout.ms=1000
              socket.connection.setup.timeout.max.ms=1000
              END
              java="java -Xmx400m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dsun.net.inetaddr.ttl=1
                -Dsun.net.inetaddr.negative.ttl=0 -cp /opt/kafka/libs/*"
              set -f
              [ -d /data/kafka ] || $java kafka.tools.StorageTool format -c server.properties -t {{.ClusterID}}
              exec $java kafka.Kafka server.properties
          readinessProbe: {tcpSocket: {port: 9092}, periodSeconds: 1}
          volumeMounts: [{name: data, mountPath: /data}]
{{- if .NoVolume}}
      volumes: [{name: data, emptyDir: {}}]
{{- else}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end}}
