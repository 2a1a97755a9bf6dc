package kafkaconf

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ReadProperties reads one properties file as it is, and checks no value. A file with no entries is valid, as it
// is for Kafka's tools. The error is always an *Error.
func ReadProperties(path string) ([]Setting, error) {
	file, err := readSource(path)
	if err != nil {
		return nil, err
	}
	var r reader
	settings, err := r.settingsOf(path, file.text)
	if err != nil {
		return nil, err
	}
	hasEntries := len(settings) > 0 || len(r.config.Notices) > 0
	if hasEntries && !slices.ContainsFunc(settings, Setting.known) {
		return nil, errorAt(path, 0,
			"has no Kafka setting; give a Java properties file, with lines such as security.protocol=SSL")
	}
	return settings, nil
}

func (s Setting) known() bool { return isKafkaKey(s.Key) }

func (r *reader) settingsOf(path, text string) ([]Setting, error) {
	properties, err := parseProperties(path, text)
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for _, p := range properties {
		bare := strings.TrimFunc(p.key, invisible)
		switch {
		case bare != p.key && isKafkaKey(bare):
			return nil, errorAt(path, p.line, "an invisible character, such as a no-break space, "+
				"is part of the key %s, so Kafka ignores it; delete that character", bare)
		case !p.malformed():
			settings = append(settings, newSetting(p.key, p.value, path, p.line))
		case governsDurability(strings.TrimFunc(p.key, notLetter)):
			// The line may be a piece of a secret, so its text is left out.
			r.notUnderstoodAt("a line", path, p.line, "it names a durability setting, but not as key=value")
		default:
			r.notice(path, p.line, "this line is neither a setting nor a # comment, and Kafka ignores it; "+
				"if it continues the line above, end that one with a backslash")
		}
	}
	return settings, nil
}

// readProperties tells by a file's keys which program reads it, and then reads it by that program's rules.
func (r *reader) readProperties(file source) error {
	if err := checkPlainProperties(file); err != nil {
		return err
	}
	// Spring's keys would look malformed to any other program, so a scratch reader takes the notices of this pass.
	var scratch reader
	path := file.path
	settings, err := scratch.settingsOf(path, file.text)
	if err != nil {
		return err
	}
	if isSpringProperties(path, settings) {
		return r.readSpring(file)
	}
	settings, err = r.settingsOf(path, file.text)
	if err != nil {
		return err
	}
	if err := r.checkByteOrderMark(file, settings); err != nil {
		return err
	}
	return r.readByProgram(path, settings)
}

func (r *reader) readByProgram(path string, settings []Setting) error {
	hasServerKey := hasKey(settings, serverOnlyKeys...) && looksLikeKafka(settings)
	hasServerDurabilityKey := hasKey(settings, serverDurabilityKeys...) && isServerFile(path, settings)
	if hasServerKey || hasServerDurabilityKey {
		return r.readServer(path, settings)
	}
	if err := checkProgram(path, settings); err != nil {
		return err
	}
	switch {
	case isMirrorMaker(settings):
		return r.readMirrorMaker(path, settings)
	case anyKey(settings, workerKey):
		return r.readWorker(path, settings)
	case isStreams(settings):
		app := streamsOf(path, "", settings)
		return r.addProgram(Streams, app, settings, "num.standby.replicas", "max.warmup.replicas")
	case hasPrefixedClient(settings):
		return r.readPrefixed(path, settings)
	case isZooKeeperConsumer(settings):
		r.notice(path, 0, "this is the file of a consumer that uses ZooKeeper, as none has since Kafka 2.0; "+
			"it is judged as a Java consumer's")
		isZooKeeperKey := func(s Setting) bool { return strings.HasPrefix(s.Key, "zookeeper.") }
		return r.readClient(path, slices.DeleteFunc(settings, isZooKeeperKey))
	case isLibrdkafka(path, settings):
		return r.readLibrdkafka(path, settings)
	case !slices.ContainsFunc(settings, Setting.known):
		return errorAt(path, 0, "has no Kafka setting; %s", supported)
	case !looksLikeKafka(settings):
		return errorAt(path, 0, "is of no kind that ackproof knows, since few of its keys are Kafka's; %s", supported)
	case isServerFile(path, settings):
		return r.readServer(path, settings)
	}
	return r.readClient(path, settings)
}

func (r *reader) checkByteOrderMark(file source, settings []Setting) error {
	if !file.hasBOM || len(settings) == 0 || settings[0].Line != 1 {
		return nil
	}
	const problem = "Kafka reads the byte order mark (BOM) as part of the first key, and so ignores that setting; " +
		"save the file without it"
	// Judging a min ISR that Kafka ignores would report a protection that the cluster lacks.
	if first := settings[0]; strings.HasSuffix(first.Key, "min.insync.replicas") && first.Value != "1" {
		return errorAt(file.path, 1, problem)
	}
	r.notice(file.path, 1, problem)
	return nil
}

// looksLikeKafka keeps a key that other programs have too, such as client.id or node.id, from getting a file accepted.
func looksLikeKafka(settings []Setting) bool {
	known := 0
	for _, s := range settings {
		if !s.known() {
			continue
		}
		if s.Key == "bootstrap.servers" || governsDurability(s.Key) {
			return true
		}
		known++
	}
	return known >= 3 || known > 0 && 2*known >= len(settings)
}

func isZooKeeperConsumer(settings []Setting) bool {
	return hasKey(settings, "zookeeper.connect") && hasKey(settings, "group.id")
}

func (r *reader) readServer(path string, settings []Setting) error {
	r.servers = append(r.servers, serverOfFile(path, r.fileIndex, settings))
	return checkValues(settings, InServer)
}

func (r *reader) readClient(path string, settings []Setting) error {
	r.flagUnknownKeys(settings, "it is not a setting of the Java client")
	return r.addApplication(application{clients: []Client{clientOf(path, settings)}})
}

// anyKey reports whether a setting's key matches one of the patterns.
func anyKey(settings []Setting, patterns ...*regexp.Regexp) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool {
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(s.Key) })
	})
}

// invisible reports whether a character does not show. A no-break space in Latin-1 arrives as ReplacementChar.
func invisible(r rune) bool {
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == unicode.ReplacementChar
}

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

var (
	keyShape      = regexp.MustCompile(`^([a-z]+|[A-Z]+|([\w-]+->)?[A-Za-z][A-Za-z0-9-]*([._][\w-]+)+)$`)
	emptyKeyShape = regexp.MustCompile(`^[a-z][a-z0-9_-]*(\.[a-z0-9_-]+)+$`)
)

// malformed reports whether the line is not a setting. It may be a piece of a secret whose backslash is missing,
// so even its key must not be shown.
func (p property) malformed() bool {
	if isKafkaKey(p.key) {
		return false
	}
	return !keyShape.MatchString(p.key) || p.value == "" && !emptyKeyShape.MatchString(p.key)
}

// isServerFile counts the keys that only a server or only a client reads, so that one misplaced key does not decide.
func isServerFile(path string, settings []Setting) bool {
	var serverKeys, clientKeys int
	for _, s := range settings {
		server := InServer.Has(s.Key)
		client := InProducer.Has(s.Key) || InConsumer.Has(s.Key)
		switch {
		case strings.HasPrefix(s.Key, "ssl.") || strings.HasPrefix(s.Key, "sasl."):
			// These are copied freely between servers and clients.
		case s.Key == "bootstrap.servers":
			clientKeys += 2
		case server && !client:
			serverKeys++
		case client && !server:
			clientKeys++
		}
	}
	if serverKeys != clientKeys {
		return serverKeys > clientKeys
	}
	return serverName.MatchString(filepath.Base(path))
}

var (
	// serverOnlyKeys are the keys that nothing but a server is given.
	serverOnlyKeys = []string{
		"process.roles", "node.id", "broker.id", "advertised.listeners", "advertised.host.name",
		"controller.quorum.voters", "log.dirs",
	}
	serverDurabilityKeys = []string{
		"min.insync.replicas", "default.replication.factor", "unclean.leader.election.enable",
	}
	serverName = regexp.MustCompile(`(?i)server|broker|controller`)
)

// hasOnly reports whether there is a key that one place reads and the other does not.
func hasOnly(settings []Setting, place, other Place) bool {
	return slices.ContainsFunc(settings, func(s Setting) bool { return place.Has(s.Key) && !other.Has(s.Key) })
}

func clientOf(path string, settings []Setting) Client {
	client := Client{
		File: path, Settings: settings,
		Producer: hasOnly(settings, InProducer, InConsumer), Consumer: hasOnly(settings, InConsumer, InProducer),
	}
	// Where the keys are of both kinds or of neither, a name such as producer.properties decides.
	name := strings.ToLower(filepath.Base(path))
	producer, consumer := strings.Contains(name, "producer"), strings.Contains(name, "consumer")
	if producer != consumer && client.Producer == client.Consumer {
		client.Producer, client.Consumer = producer, consumer
	}
	return client
}

// readEmbedded reads properties text that starts at a line of another file, as if it were a file of its own.
func (r *reader) readEmbedded(path string, firstLine int, text string) error {
	return r.readProperties(source{path: path, text: atLine(firstLine, text), embedded: true})
}

// atLine puts blank lines before the text, so that its lines get the numbers that they have in the outer file.
func atLine(firstLine int, text string) string {
	return strings.Repeat("\n", max(firstLine-1, 0)) + text
}
