package kafkaconf

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ReadProperties reads one properties file as it stands, and checks no value. A file with no entries is valid, as it
// is for Kafka's tools. The error is always an *Error.
func ReadProperties(path string) ([]Setting, error) {
	text, _, err := readText(path)
	if err != nil {
		return nil, err
	}
	var r reader
	settings, err := r.settingsOf(path, text)
	if err == nil && len(settings)+len(r.config.Notices) > 0 && !slices.ContainsFunc(settings, Setting.known) {
		return nil, errorAt(path, 0, "has no Kafka setting; give a Java properties file, with lines such as security.protocol=SSL")
	}
	return settings, err
}

func (s Setting) known() bool { return len(PlacesOf(s.Key)) > 0 }

func (r *reader) settingsOf(path, text string) ([]Setting, error) {
	properties, err := parseProperties(path, text)
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for _, p := range properties {
		if bare := strings.TrimFunc(p.key, invisible); bare != p.key && len(PlacesOf(bare)) > 0 {
			return nil, errorAt(path, p.line, "an invisible character, such as a no-break space, is part of the key %s, so Kafka ignores it; delete that character", bare)
		}
		if p.stray() {
			r.notice(path, p.line, "this line is neither a setting nor a # comment, and Kafka ignores it; if it continues the line above, end that one with a backslash")
			continue
		}
		settings = append(settings, newSetting(p.key, p.value, path, p.line))
	}
	return settings, nil
}

// embeddedSettings parses properties text that starts at a line of another file. It checks no value.
func (r *reader) embeddedSettings(path string, firstLine int, text string) ([]Setting, error) {
	return r.settingsOf(path, atLine(firstLine, text))
}

// readEmbedded reads properties text that starts at a line of another file, as if it were a file of its own.
func (r *reader) readEmbedded(path string, firstLine int, text string) error {
	return r.readProperties(source{path: path, text: atLine(firstLine, text)})
}

// atLine puts blank lines before the text, so that its lines get the numbers that they have in the outer file.
func atLine(firstLine int, text string) string {
	return strings.Repeat("\n", max(firstLine-1, 0)) + text
}

// readProperties reads a server's or a client's file, and tells which it is by its keys.
func (r *reader) readProperties(file source) error {
	path, marked := file.path, file.marked
	settings, err := r.settingsOf(path, file.text)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(settings, Setting.known) {
		return errorAt(path, 0, "has no Kafka setting; %s", supported)
	}
	if first := settings[0]; marked && first.Line == 1 {
		const problem = "Kafka reads the byte order mark (BOM) as part of the first key, and so ignores that setting; save the file without it"
		if first.Key == "min.insync.replicas" && first.Value != "1" { // reading it as meant would show a protection that is not there
			return errorAt(path, 1, problem)
		}
		r.notice(path, 1, problem)
	}
	if isServerFile(path, settings) {
		r.servers = append(r.servers, serverOfFile(path, r.rank, settings))
		return checkValues(settings, InServer)
	}
	if err := checkValues(settings, InProducer, InConsumer); err != nil {
		return err
	}
	r.config.addClient(path, settings)
	return nil
}

func invisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

var (
	keyShape      = regexp.MustCompile(`^([a-z]+|[A-Z]+|[A-Za-z][A-Za-z0-9-]*([._][\w-]+)+)$`)
	emptyKeyShape = regexp.MustCompile(`^[a-z][a-z0-9_-]*(\.[a-z0-9_-]+)+$`)
)

// stray reports a line that is no setting. It may be a piece of a secret whose backslash is missing, so even its key
// must not be shown.
func (p property) stray() bool {
	if len(PlacesOf(p.key)) > 0 {
		return false
	}
	return !keyShape.MatchString(p.key) || p.value == "" && !emptyKeyShape.MatchString(p.key)
}

// isServerFile goes by the keys that only one side reads. A misplaced key must not turn the file into the other kind.
func isServerFile(path string, settings []Setting) bool {
	lead := 0
	for _, s := range settings {
		server, client := InServer.has(s.Key), InProducer.has(s.Key) || InConsumer.has(s.Key)
		switch {
		case slices.Contains(serverMarks, s.Key):
			return true
		case strings.HasPrefix(s.Key, "ssl.") || strings.HasPrefix(s.Key, "sasl."):
			// These are copied freely between servers and clients.
		case s.Key == "bootstrap.servers":
			lead -= 2
		case server && !client:
			lead++
		case client && !server:
			lead--
		}
	}
	if lead != 0 {
		return lead > 0
	}
	return serverName.MatchString(filepath.Base(path))
}

var (
	// serverMarks are the keys that nothing but a server is given.
	serverMarks = []string{"process.roles", "node.id", "broker.id", "advertised.listeners", "advertised.host.name", "controller.quorum.voters", "log.dirs"}
	serverName  = regexp.MustCompile(`(?i)server|broker|controller`)
)

func (c *Config) addClient(path string, settings []Setting) {
	onlyProducer := func(s Setting) bool { return InProducer.has(s.Key) && !InConsumer.has(s.Key) }
	onlyConsumer := func(s Setting) bool { return InConsumer.has(s.Key) && !InProducer.has(s.Key) }
	client := Client{
		File: path, Settings: settings,
		Producer: slices.ContainsFunc(settings, onlyProducer), Consumer: slices.ContainsFunc(settings, onlyConsumer),
	}
	// Where the keys are of both kinds or of neither, a name such as producer.properties decides.
	name := strings.ToLower(filepath.Base(path))
	if producer, consumer := strings.Contains(name, "producer"), strings.Contains(name, "consumer"); producer != consumer && client.Producer == client.Consumer {
		client.Producer, client.Consumer = producer, consumer
	}
	c.Clients = append(c.Clients, client)
	shared := client.Producer == client.Consumer
	for _, s := range settings {
		if shared && !onlyConsumer(s) || !shared && client.Producer {
			c.Producer = append(c.Producer, s)
		}
		if shared && !onlyProducer(s) || !shared && client.Consumer {
			c.Consumer = append(c.Consumer, s)
		}
	}
}
