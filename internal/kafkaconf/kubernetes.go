package kafkaconf

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// manifests holds the plain Kubernetes resources. A workload may come before the ConfigMaps that it uses, or in
// another file, so all are read at the end.
type manifests struct {
	workloads, configMaps []manifest
	// used holds the ConfigMaps' entries that a container was found to use.
	used map[*yaml.Node]bool
}

// manifest is a Kubernetes resource or a Compose file, with the position of its file among the paths.
type manifest struct {
	element
	fileIndex int
}

func (m manifest) name() string      { return m.get("metadata", "name").text() }
func (m manifest) namespace() string { return m.get("metadata", "namespace").text() }

var workloadKinds = []string{"StatefulSet", "Deployment", "DaemonSet", "ReplicaSet", "Job", "Pod"}

// readKubernetes keeps a resource for the end, and reports whether it is of a kind that can hold Kafka's settings.
func (r *reader) readKubernetes(resource element) bool {
	k := &r.kubernetes
	kind := resource.get("kind").text()
	group, _, _ := strings.Cut(resource.get("apiVersion").text(), "/")
	switch {
	case strings.HasPrefix(resource.get("metadata", "annotations", "helm.sh/hook").text(), "test"):
		// Only `helm test` creates it, so its topics are not the installation's.
	case kind == "ConfigMap":
		k.configMaps = append(k.configMaps, manifest{resource, r.fileIndex})
		return true
	case slices.Contains(workloadKinds, kind):
		k.workloads = append(k.workloads, manifest{resource, r.fileIndex})
		return true
	case kind == "" || strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io"):
		r.skipResource(resource)
	case !resource.get("spec", "template").absent():
		r.notUnderstoodAt("this workload", resource.file, resource.line,
			"its kind is none of "+strings.Join(workloadKinds, ", "))
	}
	return false
}

// skipResource notes a resource that is not read, such as that of another operator.
func (r *reader) skipResource(resource element) {
	r.notice(resource.file, resource.line, "this document is skipped: it is not a workload, a ConfigMap, "+
		"or Strimzi's Kafka, KafkaNodePool or KafkaTopic")
	r.flagDurabilityMention(resource.file, resource.node, "it is in a resource of a kind that is not read")
}

var durabilityMention = regexp.MustCompile(serverDurabilityName.String() +
	`|replicationFactor|\backs\s*([=:]|$)|enable\.idempotence`)

// flagDurabilityMention records the first durability setting that a part of a file names.
// It reports whether there is one.
func (r *reader) flagDurabilityMention(file string, n *yaml.Node, why string) bool {
	if word := durabilityMention.FindString(shellComment.ReplaceAllString(n.Value, "")); word != "" {
		r.notUnderstoodAt(strings.TrimRight(word, "=: \t\n"), file, n.Line, why)
		return true
	}
	return slices.ContainsFunc(n.Content,
		func(child *yaml.Node) bool { return r.flagDurabilityMention(file, child, why) })
}

// finishKubernetes makes a server of each container that runs Kafka.
func (r *reader) finishKubernetes() error {
	k := &r.kubernetes
	all := slices.Concat(k.workloads, k.configMaps)
	if len(all) == 0 {
		return nil
	}
	if len(all) > maxServices {
		return all[maxServices].errorf("there are more than %d workloads and ConfigMaps", maxServices)
	}
	k.used = map[*yaml.Node]bool{}
	var containers []container
	for _, workload := range k.workloads {
		ofPod, err := r.containersOf(workload)
		if err != nil {
			return err
		}
		containers = append(containers, ofPod...)
	}
	if err := r.addContainers(containers); err != nil {
		return err
	}
	hasServers := len(r.servers) > 0 || r.strimzi.kafka != nil
	for _, configMap := range k.configMaps {
		if err := r.readUnusedEntries(configMap, hasServers); err != nil {
			return err
		}
	}
	c := &r.config
	if len(r.servers)+len(c.Topics)+len(c.Clients)+len(c.NotUnderstood)+len(r.strimzi.pools) == 0 && !hasServers {
		return errorAt(all[0].file, 0, "has no workload that runs Kafka, and no ConfigMap with a server's properties")
	}
	return nil
}

// readUnusedEntries reads a server's properties that were given without their workload. Where there are servers
// already, a file that none of them uses must not add to their settings.
func (r *reader) readUnusedEntries(configMap manifest, hasServers bool) error {
	for _, entry := range configMap.get("data").fields() {
		if r.kubernetes.used[entry.node] {
			continue
		}
		if !hasServers {
			added, err := r.addServerEntry(configMap, entry)
			if err != nil {
				return err
			}
			if added {
				continue
			}
		}
		const why = "it is in a ConfigMap from which no Kafka server here is seen to read it"
		switch {
		case isClientEntry(entry):
			if err := r.readEmbedded(entry.file, entry.node.Line+1, entry.text()); err != nil {
				return err
			}
		case serverDurabilityName.MatchString(entry.key) || clientVariable.MatchString(entry.key):
			r.notUnderstoodAt(entry.key, entry.file, entry.line, why)
		default:
			r.flagDurabilityMention(entry.file, entry.node, why)
		}
	}
	return nil
}

// addServerEntry makes a server of a ConfigMap's entry if that is a server's properties file.
// It reports whether it did.
func (r *reader) addServerEntry(configMap manifest, entry element) (bool, error) {
	if !isServerFileName(entry.key) {
		return false, nil
	}
	settings, err := r.settingsOfEntry(entry)
	if err != nil {
		return false, err
	}
	if err := checkValues(settings, InServer); err != nil {
		return false, err
	}
	if len(InServer.only(settings)) == 0 {
		return false, nil
	}
	s := serverOfFile(entry.file, configMap.fileIndex, settings)
	s.Name = configMap.name() + "/" + entry.key
	s.Line = entry.line
	s.identity = "ConfigMap " + s.Name
	r.servers = append(r.servers, s)
	return true, nil
}

func isServerFileName(name string) bool {
	return strings.HasSuffix(name, ".properties") && serverName.MatchString(name)
}

// isClientEntry reports whether the entry is a properties file that names a durability setting, and is no server's.
func isClientEntry(entry element) bool {
	if !strings.HasSuffix(entry.key, ".properties") || !durabilityMention.MatchString(entry.text()) {
		return false
	}
	var scratch reader
	err := scratch.readEmbedded(entry.file, 1, entry.text())
	return err == nil && len(scratch.servers) == 0
}

// settingsOfEntry reads a ConfigMap's entry as a properties file, with the line numbers of the YAML file.
func (r *reader) settingsOfEntry(entry element) ([]Setting, error) {
	r.kubernetes.used[entry.node] = true
	if entry.node.Style == yaml.LiteralStyle {
		return r.settingsOf(entry.file, atLine(entry.node.Line+1, entry.text()))
	}
	settings, err := r.settingsOf(entry.file, entry.text())
	for i := range settings {
		settings[i].Line = entry.line
	}
	return settings, err
}

// dataOf finds the entries of the ConfigMap that a workload names. A later one replaces an earlier.
func (k *manifests) dataOf(workload manifest, name element) (data element, found bool) {
	for _, configMap := range slices.Backward(k.configMaps) {
		if configMap.name() != name.text() {
			continue
		}
		ours, theirs := workload.namespace(), configMap.namespace()
		if ours == theirs || ours == "" || theirs == "" {
			return configMap.get("data"), true
		}
	}
	return element{}, false
}
