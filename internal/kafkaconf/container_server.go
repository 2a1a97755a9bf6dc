package kafkaconf

import (
	"cmp"
	"path"
	"slices"
)

// addServerContainer gathers a server's settings from its file, its variables and its command. A later source wins.
func (r *reader) addServerContainer(c container) error {
	found, err := r.readScripts(c, true)
	if err != nil {
		return err
	}
	c.environment = slices.Concat(c.environment, found.exports)
	for _, m := range c.unreadScripts() {
		c.unread = append(c.unread,
			m.place.notice("a script that is mounted here is not read, and may change Kafka's settings"))
	}
	image := imageOf(c)
	fromFile, err := r.readServerFile(&c, &image)
	if err != nil {
		return err
	}
	settings := slices.Concat(fromFile, r.settingsOfVariables(c, image), found.overrides)
	if err := checkValues(settings, InServer); err != nil {
		return err
	}
	node := Node{Name: c.name, File: c.file, Line: c.line, Count: c.replicas, Settings: settings}
	node.Partial = len(c.unread) > 0
	node.Broker, node.Controller = rolesOf(settings)
	_, direct := c.startFile()
	switch {
	case !image.known && !direct:
		// A service that says nothing of durability may have such settings built into its image.
		node.Partial = node.Partial || !anyKey(settings, serverDurabilityName)
		r.notUnderstoodAt("the image", c.file, c.line, whyUnknown(c.image))
	case image.variables == eitherPrefix:
		r.flagDurabilitySettings(c.environment,
			"it is not known whether the variable is added to the mounted server.properties")
	case image.oneReplica && node.Broker && !node.Partial:
		node.Settings = append(node.Settings, r.sampleSettings(c, settings)...)
	}
	r.servers = append(r.servers, server{Node: node, fileIndex: c.fileIndex, identity: c.identity})
	for _, n := range c.unread {
		r.notice(n.File, n.Line, "%s", n.Text)
	}
	r.findVolatileStorage(c, image, node)
	r.addContainerVersion(c, settings)
	return r.readCreateTopics(c, image)
}

// addContainerVersion takes the cluster's Kafka version from the first container that names one.
func (r *reader) addContainerVersion(c container, settings []Setting) {
	version := cmp.Or(imageVersion(c.image), versionIn(ValueOf(settings, "KAFKA_VERSION")))
	r.config.Version = cmp.Or(r.config.Version, version)
	if version != "" && version != r.config.Version {
		r.notice(c.file, c.line, "%s runs Kafka %s, but the cluster is taken as %s", c.name, version, r.config.Version)
	}
}

func whyUnknown(image string) string {
	const unknown = ", so what it sets by itself and which variables it takes are not known; "
	if placeholder.MatchString(image) {
		return "its name has a variable with no value" + unknown + "set that variable"
	}
	return "it is not Apache's, Bitnami's, Confluent's, Debezium's or wurstmeister's" + unknown +
		"lint the server.properties that it writes"
}

// readServerFile reads the server.properties that the container starts from, where a ConfigMap holds it. It also
// records in the image's rules what that file does to the variables.
func (r *reader) readServerFile(c *container, image *imageRules) ([]Setting, error) {
	files := image.serverFiles
	start, direct := c.startFile()
	if direct {
		files = []string{start}
	}
	for _, m := range c.mounts {
		// Where the path is not known, a mounted file with a server's name is taken for the one that is used.
		if isServerFileName(path.Base(m.target)) && (m.unread || !image.known || direct && !path.IsAbs(start)) {
			files = append(slices.Clone(files), m.target)
		}
	}
	for _, file := range files {
		m, mounted := c.mountOf(file)
		switch {
		case !mounted || m.content.absent() && len(m.target) < len(path.Dir(file)):
			continue // a volume above the folder, such as Bitnami's /bitnami, is there for the data
		case m.content.absent():
			c.unread = append(c.unread,
				m.place.notice("the Kafka settings that are mounted here are not read; name that file too"))
			image.applyServerFile(m.target)
			return nil, nil
		}
		image.applyServerFile(file)
		return r.settingsOfEntry(m.content)
	}
	if direct {
		const text = "Kafka starts from a properties file that is not read; name that file too"
		c.unread = append(c.unread, Notice{File: c.file, Line: c.line, Text: text})
	}
	return nil, nil
}
