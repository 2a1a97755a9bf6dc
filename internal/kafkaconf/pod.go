package kafkaconf

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// pod is the pod that a workload runs.
type pod struct {
	*manifests
	workload manifest
	spec     element
}

func (r *reader) containersOf(workload manifest) ([]container, error) {
	p := pod{manifests: &r.kubernetes, workload: workload, spec: workload.get("spec", "template", "spec")}
	if workload.get("kind").text() == "Pod" {
		p.spec = workload.get("spec")
	}
	var initial, main []container
	for _, spec := range p.spec.get("initContainers").items() {
		initial = append(initial, p.containerOf(spec))
	}
	for _, spec := range p.spec.get("containers").items() {
		c := p.containerOf(spec)
		replicas := workload.get("spec", "replicas")
		if !replicas.absent() && (c.runsKafka() || zooKeeperImage.MatchString(c.image)) {
			count, err := replicas.count(0, maxReplicas)
			if err != nil {
				return nil, err
			}
			c.replicas = count
		}
		if c.runsKafka() {
			r.followInitContainers(&c, initial)
		}
		main = append(main, c)
	}
	for _, c := range initial {
		if _, err := r.readScripts(c, false); err != nil {
			return nil, err
		}
	}
	return main, nil
}

func (p pod) containerOf(spec element) container {
	name := p.workload.get("metadata", "name")
	c := container{
		name: name.text(), file: name.file, line: name.line, fileIndex: p.workload.fileIndex,
		identity: path.Join("pod", p.workload.namespace(), name.text(), spec.get("name").text()),
		image:    spec.get("image").text(), replicas: 1, inPod: true,
	}
	p.readEnvFrom(&c, spec)
	p.readEnv(&c, spec)
	for _, item := range spec.get("volumeMounts").items() {
		c.mounts = append(c.mounts, p.mountsOf(item)...)
	}
	p.readCommand(&c, spec)
	return c
}

// readCommand gives the container its command, its postStart hook and the mounted scripts that the command runs.
func (p pod) readCommand(c *container, spec element) {
	// The command and its arguments are one command line, which is put at the line of the last of them.
	command, args := spec.get("command"), spec.get("args")
	place := args
	if args.absent() {
		place = command
	}
	if !place.absent() {
		s := scriptAt(place, slices.Concat(texts(command), texts(args))...)
		s.text = c.expand(s.text)
		c.scripts = []script{s}
	}
	if hook := spec.get("lifecycle", "postStart", "exec", "command"); !hook.absent() {
		c.hooks = []script{scriptAt(hook, texts(hook)...)}
	}
	line := c.command()
	for _, m := range c.mounts {
		isScript := !m.content.absent() && !strings.HasSuffix(m.target, ".properties")
		if isScript && strings.Contains(line, m.target) {
			p.used[m.content.node] = true
			c.scripts = append(c.scripts, scriptAt(m.content, m.content.text()))
		}
	}
}

var variableReference = regexp.MustCompile(`\$\$|\$\(\w+\)`)

// expand fills in each $(NAME) as Kubernetes does. Long values are left unknown, so that references cannot multiply.
func (c container) expand(text string) string {
	const longest = 256
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		entry, set := Last(c.environment, strings.Trim(reference, "$()"))
		if !set || len(entry.Value) > longest || entry.Secret() {
			return reference
		}
		return entry.Value
	})
}

func (p pod) readEnvFrom(c *container, spec element) {
	for _, source := range spec.get("envFrom").items() {
		reference := source.get("configMapRef")
		data, found := p.dataOf(p.workload, reference.get("name"))
		if reference.absent() || !found {
			const text = "the variables of this Secret, or of this ConfigMap that was not given, are not read"
			c.unread = append(c.unread, source.notice(text))
			// It could replace any variable from the sources above it.
			for i, entry := range c.environment {
				if serverDurabilityName.MatchString(entry.Key) {
					c.environment[i].Value = "$(" + entry.Key + ")"
				}
			}
			continue
		}
		for _, entry := range data.fields() {
			p.used[entry.node] = true
			name := source.get("prefix").text() + entry.key
			variable := Setting{Key: name, Value: entry.text(), File: entry.file, Line: entry.line}
			c.environment = append(c.environment, variable)
		}
	}
}

func (p pod) readEnv(c *container, spec element) {
	for _, item := range spec.get("env").items() {
		variable := Setting{Key: item.get("name").text(), File: item.file, Line: item.line}
		variable.Value = c.expand(item.get("value").text())
		if from := item.get("valueFrom"); !from.absent() {
			variable.Value = "$(" + variable.Key + ")"
			data, _ := p.dataOf(p.workload, from.get("configMapKeyRef", "name"))
			if entry := data.get(from.get("configMapKeyRef", "key").text()); !entry.absent() {
				p.used[entry.node] = true
				variable.Value, variable.File, variable.Line = entry.text(), entry.file, entry.line
			}
		}
		c.environment = append(c.environment, variable)
	}
}

func itemNamed(list element, name string, path ...string) element {
	for _, item := range list.items() {
		if item.get(path...).text() == name {
			return item
		}
	}
	return element{}
}

// mountsOf gives the mount that an entry of volumeMounts makes. For a ConfigMap, it gives one for each file.
func (p pod) mountsOf(item element) []mount {
	name := item.get("name").text()
	m := mount{target: item.get("mountPath").text(), place: item, volume: name}
	volume := itemNamed(p.spec.get("volumes"), name, "name")
	claim := itemNamed(p.workload.get("spec", "volumeClaimTemplates"), name, "metadata", "name")
	emptyDir := volume.get("emptyDir")
	switch {
	case !claim.absent(): // a claim template wins over a volume of its name
	case emptyDir.get("medium").text() == "Memory":
		m.volatile, m.place = InMemory, emptyDir
	case emptyDir.node != nil || len(volume.fields()) == 1: // a volume with no source is an emptyDir
		m.volatile, m.place = EmptyDir, emptyDir
	case !volume.get("ephemeral").absent():
		m.volatile, m.place = Ephemeral, volume.get("ephemeral")
	case !volume.get("configMap").absent():
		if data, found := p.dataOf(p.workload, volume.get("configMap", "name")); found {
			return filesOf(data, volume.get("configMap", "items"), item.get("subPath").text(), m)
		}
		m.unread = true
	case volume.get("persistentVolumeClaim").absent():
		m.unread = true
	}
	return []mount{m}
}

func filesOf(data, items element, subPath string, folder mount) []mount {
	var files []mount
	for _, entry := range data.fields() {
		name := entry.key
		if !items.absent() {
			name = itemNamed(items, entry.key, "key").get("path").text()
		}
		file := folder
		file.content = entry
		switch {
		case name == "" || subPath != "" && subPath != name:
			continue
		case subPath == "":
			file.target = path.Join(folder.target, name)
		}
		files = append(files, file)
	}
	return files
}

// followInitContainers handles the common case of an init container that copies server.properties from a ConfigMap
// into an emptyDir, from which Kafka then starts. Its script is checked for durability settings like any other.
func (r *reader) followInitContainers(c *container, initial []container) {
	for _, init := range initial {
		var sources []mount
		for _, m := range init.mounts {
			if path.Base(m.target) == "server.properties" && !m.content.absent() {
				sources = append(sources, m)
			}
		}
		if len(sources) != 1 {
			continue
		}
		for _, m := range slices.Clone(c.mounts) {
			shared := slices.ContainsFunc(init.mounts, func(other mount) bool { return other.volume == m.volume })
			if m.volatile == "" || !shared {
				continue
			}
			m.content, m.volatile = sources[0].content, ""
			if path.Base(m.target) != "server.properties" {
				m.target = path.Join(m.target, "server.properties")
			}
			c.mounts = append(c.mounts, m)
		}
		r.flagDurabilitySettings(init.environment, "an init container may write it into server.properties")
		for _, m := range init.mounts {
			if m.unread && (strings.Contains(init.command(), m.target) || slices.Contains(init.unreadScripts(), m)) {
				r.notUnderstoodAt("the volume "+m.volume, m.place.file, m.place.line,
					"it is not read, and an init container may add it to server.properties")
			}
		}
	}
}
