package kafkaconf

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// strimziCluster is what Strimzi's resources say, which may be spread over files.
type strimziCluster struct {
	name  string
	kafka *server // the Kafka resource, with the settings of every node
	pools []Node
	// storage holds the storage of each pool by its name, and that of the Kafka resource under the empty name.
	storage map[string]element
}

// otherKinds are Strimzi's kinds that are skipped. Any kind that is neither read nor listed here is misspelt.
var otherKinds = []string{
	"KafkaUser", "KafkaConnect", "KafkaConnectS2I", "KafkaConnector", "KafkaMirrorMaker", "KafkaMirrorMaker2",
	"KafkaBridge", "KafkaRebalance",
}

// readResource reads a Kubernetes resource, and reports whether it is of a kind that can hold Kafka's settings.
func (r *reader) readResource(resource element) (bool, error) {
	kind := resource.get("kind").text()
	if strings.HasSuffix(kind, "List") {
		known := false
		for _, item := range resource.get("items").items() {
			isRead, err := r.readResource(item)
			if err != nil {
				return false, err
			}
			known = known || isRead
		}
		return known, nil
	}
	group := resource.get("apiVersion").text()
	if !strings.Contains(strings.ToLower(group), "kafka.strimzi.io") {
		return r.readKubernetes(resource), nil
	}
	if slices.Contains(otherKinds, kind) {
		r.skipResource(resource)
		return false, nil
	}
	isStrimzi := strings.HasPrefix(group, "kafka.strimzi.io/")
	var read func(element) error
	owner := resource.get("metadata", "labels", "strimzi.io/cluster")
	switch {
	case isStrimzi && kind == "Kafka":
		read = r.readKafka
		owner = resource.get("metadata", "name")
	case isStrimzi && kind == "KafkaNodePool":
		read = r.readPool
	case isStrimzi && kind == "KafkaTopic":
		read = r.readTopic
	default:
		const problem = "%+.40q of %+.40q is no kind of Strimzi's; " +
			"write Kafka, KafkaNodePool or KafkaTopic, of kafka.strimzi.io"
		return false, resource.get("kind").errorf(problem, kind, group)
	}
	r.strimzi.name = cmp.Or(r.strimzi.name, owner.text())
	if !owner.absent() && owner.text() != r.strimzi.name {
		const problem = "belongs to the cluster %q, and an earlier resource to %q; give one cluster at a time"
		return false, owner.errorf(problem, owner.text(), r.strimzi.name)
	}
	return true, read(resource)
}

func (r *reader) readKafka(resource element) error {
	spec := resource.get("spec", "kafka")
	if !spec.isMap() {
		return resource.errorf("the Kafka resource has no spec.kafka")
	}
	settings, err := configOf(spec, InServer)
	if err != nil {
		return err
	}
	if rack := spec.get("rack"); rack.isMap() {
		// The operator copies each pod's rack from a label of its Kubernetes node.
		label := "${" + rack.get("topologyKey").text() + "}"
		settings = append(settings, newSetting("broker.rack", label, rack.file, rack.line))
	}
	if r.strimzi.kafka == nil {
		node := Node{Name: r.strimzi.name, File: spec.file, Line: spec.line, Broker: true, Controller: true}
		r.strimzi.kafka = &server{Node: node, fileIndex: r.fileIndex, identity: "strimzi"}
	}
	kafka := r.strimzi.kafka
	kafka.Settings = append(kafka.Settings, settings...)
	r.config.Version = cmp.Or(versionIn(spec.get("version").text()), r.config.Version)
	r.strimzi.setStorage("", spec.get("storage"))
	r.implyFromStrimzi(spec)
	if err := r.readMetadataVersion(spec.get("metadataVersion")); err != nil {
		return err
	}
	if replicas := spec.get("replicas"); !replicas.absent() {
		kafka.Count, err = replicas.count(1, maxReplicas)
		if err != nil {
			return err
		}
	}
	kraft := resource.get("metadata", "annotations", "strimzi.io/kraft").text() == "enabled"
	if ensemble := resource.get("spec", "zookeeper", "replicas"); !ensemble.absent() && !kraft {
		r.config.ZooKeeper = true
		r.findEphemeral("ZooKeeper", resource.get("spec", "zookeeper", "storage"))
		r.config.Controllers, err = ensemble.count(1, maxReplicas)
	}
	return err
}

func (r *reader) readPool(resource element) (err error) {
	pool := Node{Name: resource.get("metadata", "name").text(), File: resource.file, Line: resource.line}
	roles := resource.get("spec", "roles")
	names := texts(roles)
	if len(names) == 0 || !allAreRoles(names) {
		return roles.errorf("a pool's spec.roles must list broker, controller or both, in lower case")
	}
	pool.Broker, pool.Controller = slices.Contains(names, "broker"), slices.Contains(names, "controller")
	r.strimzi.setStorage(pool.Name, resource.get("spec", "storage"))
	replicas := resource.get("spec", "replicas")
	replicas.key = "spec.replicas"
	pool.Count, err = replicas.count(0, maxReplicas)
	r.strimzi.pools = slices.DeleteFunc(r.strimzi.pools, func(old Node) bool { return old.Name == pool.Name })
	r.strimzi.pools = append(r.strimzi.pools, pool)
	return err
}

func (r *reader) readTopic(resource element) (err error) {
	spec := resource.get("spec")
	name := cmp.Or(spec.get("topicName").text(), resource.get("metadata", "name").text())
	topic := Topic{Name: name, File: resource.file, Line: resource.line}
	if topic.Name == "" {
		return resource.errorf("the KafkaTopic has no metadata.name")
	}
	if partitions := spec.get("partitions"); !partitions.absent() {
		topic.Partitions, err = partitions.count(1, math.MaxInt32)
		if err != nil {
			return err
		}
	}
	if replicas := spec.get("replicas"); !replicas.absent() {
		topic.Line = replicas.line
		topic.Replicas, err = replicas.count(1, math.MaxInt16)
		if err != nil {
			return err
		}
	}
	topic.Settings, err = configOf(spec, InTopic)
	r.config.Topics = append(r.config.Topics, topic)
	return err
}

func configOf(spec element, place Place) ([]Setting, error) {
	config := spec.get("config")
	if !config.absent() && !config.isMap() {
		return nil, config.errorf("config must be a mapping of key: value")
	}
	var settings []Setting
	for _, field := range config.fields() {
		if !field.isScalar() {
			return nil, field.errorf("a value in config must be a string, a number or a boolean")
		}
		settings = append(settings, newSetting(field.key, field.text(), field.file, field.line))
	}
	return settings, checkValues(settings, place)
}

// finishStrimzi takes the shape from the pools. All of them get the Kafka resource's settings, so they are one node.
func (r *reader) finishStrimzi() {
	c, kafka, pools := &r.config, r.strimzi.kafka, r.strimzi.pools
	var brokers, controllers int
	for _, pool := range pools {
		if pool.Broker {
			brokers += pool.Count
		}
		if pool.Controller {
			controllers += pool.Count
		}
		c.Combined = c.Combined || pool.Broker && pool.Controller && pool.Count > 0
		if pool.Count > 0 {
			r.findEphemeral(pool.Name, r.strimzi.storage[pool.Name])
		}
	}
	if len(pools) == 0 { // with pools, the operator ignores the Kafka resource's storage
		r.findEphemeral(r.strimzi.name, r.strimzi.storage[""])
	}
	c.Brokers = cmp.Or(c.Brokers, brokers)
	c.Controllers = cmp.Or(c.Controllers, controllers)
	switch {
	case kafka != nil:
		kafka.Count = cmp.Or(brokers, kafka.Count)
		r.servers = append(r.servers, *kafka)
		r.implyLogDirs()
	case len(pools) > 0:
		r.notice(pools[0].File, pools[0].Line, "the pools' settings are in their Kafka resource; name its file too")
	}
}

func (c *strimziCluster) setStorage(pool string, storage element) {
	if c.storage == nil {
		c.storage = map[string]element{}
	}
	if !storage.absent() {
		c.storage[pool] = storage
	}
}

// findEphemeral looks at a storage, and at each volume of a JBOD one.
func (r *reader) findEphemeral(owner string, storage element) {
	for _, volume := range append(storage.get("volumes").items(), storage) {
		kind := volume.get("type")
		switch kind.text() {
		case "ephemeral":
			r.addVolatile(owner, Ephemeral, kind)
		case "", "jbod", "persistent-claim":
		default:
			r.notUnderstoodAt("the storage type", kind.file, kind.line, "it is not ephemeral, persistent-claim or jbod")
		}
	}
}

var metadataVersionShape = regexp.MustCompile(`^(\d+\.\d+)(?:\.\d+)?(-IV\d+)?$`)

func (r *reader) readMetadataVersion(version element) error {
	switch {
	case version.absent():
	case placeholder.MatchString(version.text()):
		r.notUnderstoodAt("metadataVersion", version.file, version.line,
			"it is a placeholder, and decides which features are on")
	case metadataVersionShape.MatchString(version.text()):
		r.config.MetadataVersion = metadataVersionShape.ReplaceAllString(version.text(), "$1$2")
	default:
		return version.errorf("metadataVersion must be a version such as 3.9 or 3.9-IV0")
	}
	return nil
}
