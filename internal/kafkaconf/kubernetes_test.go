package kafkaconf

import (
	"fmt"
	"strings"
	"testing"
)

// statefulSet has three pods with a claim named data. It takes the fields of the container, and more of the pod.
func statefulSet(container, pod string) string {
	return `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: k}
spec:
  replicas: 3
  volumeClaimTemplates: [{metadata: {name: data}}]
  template: {spec: {containers: [{` + container + `}], ` + pod + "}}\n---\n"
}

func configMap(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: conf}\ndata:\n  " + data + "\n---\n"
}

func volatileOf(config *Config) string {
	var all []string
	for _, storage := range config.Volatile {
		all = append(all, storage.Owner+" "+string(storage.Kind))
	}
	return strings.Join(all, ", ")
}

const (
	confluentPod = "image: 'confluentinc/cp-kafka:7.8.0', volumeMounts: " +
		"[{name: data, mountPath: /var/lib/kafka/data}], "
	serverEntry = "server.properties: |\n    log.dirs=/data\n    min.insync.replicas=2"
)

func TestVariablesOfAPod(t *testing.T) {
	const name = "name: KAFKA_MIN_INSYNC_REPLICAS, "
	conf := configMap("KAFKA_MIN_INSYNC_REPLICAS: '2'\n  low: '1'")
	for fields, want := range map[string]string{
		"envFrom: [{configMapRef: {name: conf}}]":                                   "k=2",
		"envFrom: [{configMapRef: {name: absent}}]":                                 "k=?",
		"envFrom: [{configMapRef: {name: conf}}, {secretRef: {name: s}}]":           "k=?",
		"envFrom: [{configMapRef: {name: conf}}], env: [{" + name + "value: '3'}]":  "k=3",
		"env: [{" + name + "valueFrom: {configMapKeyRef: {name: conf, key: low}}}]": "k=1",
		"env: [{" + name + "valueFrom: {secretKeyRef: {name: conf, key: low}}}]":    "k=?",
		"env: [{name: N, value: '3'}, {" + name + "value: $(N)}]":                   "k=3",
	} {
		config := mustRead(t, "a.yml", statefulSet(confluentPod+fields, "")+conf)
		expect(t, fields+" "+onNodes(config, "min.insync.replicas"), fields+" "+want)
		expect(t, shape(config), "3+0 combined=false zk=false racks=[] 3.8.0")
	}
}

func TestAServerFileFromAConfigMap(t *testing.T) {
	const data = "{name: data, mountPath: /data}"
	const volumes = "volumes: [{name: conf, configMap: {name: conf}}, {name: copy, emptyDir: {}}]"
	for _, set := range []string{
		statefulSet("image: apache/kafka, "+
			"volumeMounts: [{name: conf, mountPath: /mnt/shared/config}, "+data+"]", volumes),
		statefulSet("image: ours/java, command: [kafka-server-start.sh, /etc/k/server.properties], "+
			"volumeMounts: [{name: conf, mountPath: /etc/k}, "+data+"]", volumes),
		statefulSet("image: bitnami/kafka, volumeMounts: [{name: copy, subPath: server.properties, "+
			"mountPath: /opt/bitnami/kafka/config/server.properties}, "+data+"]",
			volumes+", initContainers: "+
				"[{volumeMounts: [{name: conf, mountPath: /in}, {name: copy, mountPath: /out}]}]"),
	} {
		config := mustRead(t, "a.yml", configMap(serverEntry)+set)
		expect(t, pairs(config.Broker)+notUnderstoodIn(config)+volatileOf(config),
			"log.dirs=/data|min.insync.replicas=2")
		expect(t, config.Broker[1].Line, 7)
	}
}

func TestASecretThatAnInitContainerUsesMayHoldSettings(t *testing.T) {
	const kafka = "image: apache/kafka, " +
		"volumeMounts: [{name: copy, mountPath: /mnt/shared/config}, {name: data, mountPath: /data}]"
	const pod = `volumes: [{name: conf, configMap: {name: conf}}, {name: copy}, {name: more, secret: {secretName: s}}],
    initContainers: [{command: [%s], volumeMounts: [{name: conf, mountPath: /in}, {name: copy, mountPath: /out},
    {name: more, mountPath: /config/more}]}]`
	for command, want := range map[string]string{
		"cp /in/* /out": "", "cat /in/* /config/more/* >/out/a": "the volume more",
	} {
		config := mustRead(t, "a.yml", configMap(serverEntry)+statefulSet(kafka, fmt.Sprintf(pod, command)))
		expect(t, onNodes(config, "min.insync.replicas")+notUnderstoodIn(config), "k=2"+want)
	}
}

func TestAConfigMapThatNoPodUsesProtectsNothing(t *testing.T) {
	config := mustRead(t, "a.yml", configMap(serverEntry)+statefulSet(confluentPod, ""))
	expect(t, onNodes(config, "min.insync.replicas")+" "+notUnderstoodIn(config), "k=- min.insync.replicas")

	alone := mustRead(t, "a.yml", configMap(serverEntry))
	expect(t, onNodes(alone, "min.insync.replicas"), "conf/server.properties=2")
}

func TestAClientFileInAConfigMap(t *testing.T) {
	config := mustRead(t, "a.yml", configMap("producer.properties: |\n    acks=1"))
	expect(t, fmt.Sprint(pairs(config.Producer), " ", config.Producer[0].Line), "acks=1 6")
}

func TestStorageThatDoesNotLast(t *testing.T) {
	const pod = "image: confluentinc/cp-kafka, volumeMounts: [{name: v, mountPath: /var/lib/kafka/data}]"
	const strimzi = "apiVersion: kafka.strimzi.io/v1beta2\nmetadata: {name: k}\n"
	const kafka = strimzi + "kind: Kafka\nspec: {kafka: {storage: {type: ephemeral}}}\n---\n"
	const pool = strimzi + "kind: KafkaNodePool\nspec: {replicas: 3, roles: [broker], storage: "
	for text, want := range map[string]string{
		statefulSet(confluentPod, ""): "",
		statefulSet(pod, "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"):  "",
		statefulSet(pod, "volumes: [{name: v, emptyDir: {}}]"):                           "k emptyDir",
		statefulSet(pod, "volumes: [{name: v, emptyDir: {medium: Memory}}]"):             "k memory",
		statefulSet(confluentPod+"env: [{name: KAFKA_LOG_DIRS, value: /elsewhere}]", ""): "k container",
		"services: {k: {image: bitnami/kafka, tmpfs: ['/bitnami:size=1g']}}":             "k memory",
		kafka: "k ephemeral",
		kafka + pool + "{type: persistent-claim}}":                                     "",
		pool + "{type: jbod, volumes: [{type: persistent-claim}, {type: ephemeral}]}}": "k ephemeral",
	} {
		expect(t, text+volatileOf(mustRead(t, "a.yml", text)), text+want)
	}
}

func TestAChartsTestIsNoPartOfTheInstallation(t *testing.T) {
	const job = "apiVersion: v1\nkind: Pod\n" +
		"spec: {containers: [{command: [kafka-topics --create --topic probe --replication-factor 1]}]}\n"
	for hook, want := range map[string]string{"test-success": "", "post-install": "probe 0x1 []"} {
		config := mustRead(t, "a.yml",
			statefulSet(confluentPod, "")+job+"metadata: {annotations: {helm.sh/hook: "+hook+"}}")
		expect(t, createdTopics(config), want)
	}
}
