package kafkaconf

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// container is a Compose service, or a container of a Kubernetes workload.
type container struct {
	name, identity, file string
	line, fileIndex      int
	image                string
	replicas             int
	disabled             bool // none of its Compose profiles is active
	inPod                bool
	scripts              []script  // the entrypoint, the command and the scripts that they run
	hooks                []script  // what runs beside it once it has started
	environment          []Setting // by the variables' own names; a later one wins
	mounts               []mount
	// unread holds the other sources of settings, which matter only if the container turns out to run Kafka.
	unread []Notice
}

// mount is a file or a folder that is mounted in a container.
type mount struct {
	target   string
	place    element
	volume   string      // its name in a pod
	volatile StorageKind // empty where the data outlives the container
	unread   bool        // its content is not known
	content  element     // of a file that comes from a ConfigMap
}

func (m mount) holds(file string) bool {
	target := path.Clean(m.target)
	return file == target || strings.HasPrefix(file, target+"/")
}

// mountOf finds the innermost mount that holds a path.
func (c container) mountOf(file string) (found mount, ok bool) {
	for _, m := range c.mounts {
		if m.holds(path.Clean(file)) && len(m.target) >= len(found.target) {
			found, ok = m, true
		}
	}
	return found, ok
}

var (
	// kafkaTool tells a job that borrows a Kafka image, and often a broker's environment, from a broker.
	kafkaTool = regexp.MustCompile(`kafka-(topics|configs|acls|console-|ready)|connect-(distributed|standalone)|` +
		`zookeeper-server-start|rpk topic|kafkactl`)
	// imageScript matches the images' own scripts, which turn variables into settings.
	imageScript = regexp.MustCompile(`/docker/(run|configure)|(^|[\s"']|/kafka)/run\.sh|start-kafka|` +
		`docker-entrypoint\.sh`)
	directStart = regexp.MustCompile(`kafka-server-start(?:\.sh)?["']?\s+(?:-daemon\s+)?["']?([^\s"';]*)`)
	scriptFile  = regexp.MustCompile(`[\w./-]+\.sh\b`)
	// clientVariable matches the variables by which other programs set durability for what they write to Kafka.
	clientVariable = regexp.MustCompile(`(KAFKA|CONNECT|KSQL|PRODUCER|STORAGE|TOPIC)\w*_` +
		`(ACKS|REPLICATION_FACTOR|INSYNC_REPLICAS|IDEMPOTENCE)$`)
)

func (c container) command() string      { return textOf(c.scripts) }
func (c container) allScripts() []script { return slices.Concat(c.scripts, c.hooks) }

func textOf(scripts []script) string {
	var parts []string
	for _, s := range scripts {
		parts = append(parts, s.text)
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// startFile gives the properties file of a command that starts Kafka itself, and not through the image's script.
func (c container) startFile() (file string, direct bool) {
	start := directStart.FindStringSubmatch(c.command())
	if start == nil || imageScript.MatchString(c.command()) {
		return "", false
	}
	return start[1], true
}

func (c container) runsKafka() bool {
	command := c.command()
	starts := imageScript.MatchString(command) || directStart.MatchString(command)
	if kafkaTool.MatchString(command) && !starts {
		return false
	}
	hasServerVariable := slices.ContainsFunc(c.environment, func(entry Setting) bool {
		key, _ := keyOfVariable(entry.Key)
		// Confluent's examples give their tool containers KAFKA_BROKER_ID: ignored.
		return key == "listeners" || slices.Contains(serverOnlyKeys, key) && entry.Value != "ignored"
	})
	if hasServerVariable || directStart.MatchString(command) {
		return true
	}
	defaultCommand := command == "" || command == "start" || strings.HasSuffix(command, ".properties")
	return kafkaImage.MatchString(c.image) && (defaultCommand || starts)
}

// addContainers makes a server of each container that runs Kafka, and reads the topics that any of them creates.
func (r *reader) addContainers(containers []container) error {
	before, ensemble := len(r.servers), 0
	for _, c := range containers {
		var err error
		switch {
		case c.disabled || c.replicas == 0:
			if c.runsKafka() {
				r.notice(c.file, c.line,
					"%s is left out: it has no replicas, or COMPOSE_PROFILES names none of its profiles", c.name)
			}
		case zooKeeperImage.MatchString(c.image):
			ensemble += c.replicas
		case c.runsKafka():
			err = r.addServerContainer(c)
		default:
			err = r.addOtherContainer(c)
		}
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(r.servers[before:], func(s server) bool { return onZooKeeper(s.Settings) }) {
		r.config.Controllers = ensemble
	}
	return nil
}

// unreadScripts lists the mounts of the scripts that the container runs, and whose text is not known.
func (c container) unreadScripts() []mount {
	var mounts []mount
	for _, file := range scriptFile.FindAllString(textOf(c.allScripts()), maxScripts) {
		for _, m := range c.mounts {
			if m.unread && (m.holds(file) || path.Base(m.target) == path.Base(file)) {
				mounts = append(mounts, m)
			}
		}
	}
	return mounts
}

func (r *reader) addOtherContainer(c container) error {
	if kafkaImage.MatchString(c.image) || kafkaTool.MatchString(textOf(c.allScripts())) {
		for _, m := range c.unreadScripts() {
			r.notUnderstoodAt("a mounted script", m.place.file, m.place.line,
				"it is not read, and may create or alter topics")
		}
		_, err := r.readScripts(c, false)
		return err
	}
	for _, entry := range c.environment {
		if clientVariable.MatchString(entry.Key) {
			r.notUnderstoodAt(firstWord.FindString(entry.Key), entry.File, entry.Line,
				"only the variables of Kafka's servers are read")
		}
	}
	return nil
}
