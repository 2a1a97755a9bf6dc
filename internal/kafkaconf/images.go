package kafkaconf

import (
	"regexp"
	"slices"
	"strings"
)

var (
	kafkaImage = regexp.MustCompile(`(^|/)(kafka|kafka-native|cp-kafka|cp-server|cp-enterprise-kafka|` +
		`confluent-local)([:@]|$)`)
	zooKeeperImage = regexp.MustCompile(`(^|/)(cp-)?zookeeper([:@]|$)`)
	confluentImage = regexp.MustCompile(`(^|/)(cp-[a-z-]+|confluent-local)([:@]|$)`)
	firstWord      = regexp.MustCompile(`^\s*[^\s:]*`)
	// scriptVariable matches, after KAFKA_, what the images' scripts read for themselves.
	scriptVariable = regexp.MustCompile(`(^|_)(OPTS|FILENAME|CREDENTIALS|COMMAND|USERS?|PASSWORDS?|HOME|VERSION)$|` +
		`^(JMX|LOG4J|TOOLS|KRAFT|TLS|CREATE_TOPICS|CLUSTER_ID|ENABLE_KRAFT|ZOOKEEPER_PROTOCOL|DEBUG|GC_LOG|` +
		`DATA_DIRS?|INITIAL_CONTROLLERS)(_|$)`)
	keySpelling = strings.NewReplacer("___", "-", "__", "_", "_", ".")
)

// variableRule says which variables an image turns into settings.
type variableRule int

const (
	eitherPrefix variableRule = iota // a guess, for an image whose rule is not known
	plainPrefix                      // KAFKA_*
	cfgPrefix                        // KAFKA_CFG_*, and bitnamiAliases
	noVariables
)

// imageRules is how an image's start-up script configures Kafka.
type imageRules struct {
	name           *regexp.Regexp
	known          bool
	variables      variableRule
	serverFiles    []string // where it looks for a mounted server.properties
	dataDir        string   // its log.dirs, where nothing sets that
	topicsVariable string
	// oneReplica marks an image that starts from Kafka's sample server.properties, or sets the same values.
	oneReplica bool
	// translate renames a variable that the image's script knows under a name of its own.
	translate func(Setting) Setting
}

const bitnamiMountedFile = "/bitnami/kafka/config/server.properties"

var knownImages = []imageRules{
	{
		name: regexp.MustCompile(`(^|/)apache/kafka(-native)?([:@]|$)`), variables: plainPrefix,
		serverFiles: []string{"/mnt/shared/config/server.properties"}, dataDir: "/tmp/kafka-logs",
	},
	{
		name: regexp.MustCompile(`(^|/)confluent-local([:@]|$)`), variables: plainPrefix,
		dataDir: "/tmp/kraft-combined-logs", oneReplica: true,
	},
	{name: confluentImage, variables: plainPrefix, dataDir: "/var/lib/kafka/data"},
	{
		name: regexp.MustCompile(`(^|/)bitnami(legacy|secure)?/kafka([:@]|$)`), variables: cfgPrefix,
		serverFiles: []string{bitnamiMountedFile, "/opt/bitnami/kafka/config/server.properties"},
		dataDir:     "/bitnami/kafka/data", oneReplica: true,
	},
	{
		name: regexp.MustCompile(`(^|/)wurstmeister/kafka([:@]|$)`), variables: plainPrefix,
		serverFiles: []string{"/opt/kafka/config/server.properties"}, dataDir: "/kafka/kafka-logs-HOSTNAME",
		topicsVariable: "KAFKA_CREATE_TOPICS", oneReplica: true,
	},
	{
		name: regexp.MustCompile(`(^|/)debezium/kafka([:@]|$)`), variables: plainPrefix,
		serverFiles: []string{"/kafka/config/server.properties"}, dataDir: "/kafka/data",
		topicsVariable: "CREATE_TOPICS", oneReplica: true, translate: debeziumVariable,
	},
}

func debeziumVariable(entry Setting) Setting {
	switch entry.Key {
	case "ZOOKEEPER_CONNECT", "NODE_ID", "BROKER_ID":
		entry.Key = "KAFKA_" + entry.Key
	case "NODE_ROLE":
		entry.Key = "KAFKA_PROCESS_ROLES"
		entry.Value = strings.Replace(entry.Value, "combined", "broker,controller", 1)
	}
	return entry
}

// sampleKeys are the keys that Kafka's sample server.properties lowers to 1, from a default of 2 or 3.
var sampleKeys = []string{
	"offsets.topic.replication.factor", "transaction.state.log.replication.factor", "transaction.state.log.min.isr",
}

// sampleSettings lists what the image itself sets, where the user's settings do not replace it.
func (r *reader) sampleSettings(c container, settings []Setting) []Setting {
	var sample []Setting
	var keys []string
	for _, key := range sampleKeys {
		if !hasKey(settings, key) {
			sample = append(sample, newSetting(key, "1", c.file, c.line))
			keys = append(keys, key)
		}
	}
	if len(keys) > 0 {
		r.notice(c.file, c.line, "the image itself sets %s to 1, which is not Kafka's default",
			strings.Join(keys, ", "))
	}
	return sample
}

func imageOf(c container) imageRules {
	at := slices.IndexFunc(knownImages, func(image imageRules) bool { return image.name.MatchString(c.image) })
	if at < 0 {
		return imageRules{serverFiles: knownImages[0].serverFiles, topicsVariable: "KAFKA_CREATE_TOPICS"}
	}
	image := knownImages[at]
	image.known = true
	if _, direct := c.startFile(); direct {
		image.variables, image.dataDir, image.oneReplica = noVariables, "", false
	}
	return image
}

// applyServerFile applies Bitnami's rule that a mounted server.properties replaces the variables. For a file that is
// mounted straight over the image's own, as its Helm chart does, and for a folder that may or may not hold one, the
// outcome is not known.
func (image *imageRules) applyServerFile(file string) {
	image.oneReplica = false
	switch {
	case image.variables != cfgPrefix:
	case file == bitnamiMountedFile:
		image.variables = noVariables
	default:
		image.variables = eitherPrefix
	}
}

// bitnamiAliases are the keys that Bitnami's image also takes without CFG_. That spelling wins over the other.
var bitnamiAliases = strings.Fields(`advertised.listeners auto.create.topics.enable broker.id controller.quorum.voters
	default.replication.factor delete.topic.enable inter.broker.listener.name listener.security.protocol.map listeners
	log.dirs log.flush.interval.messages log.flush.interval.ms log.message.format.version log.retention.bytes
	log.retention.hours log.segment.bytes message.max.bytes node.id num.io.threads num.network.threads num.partitions
	num.recovery.threads.per.data.dir offsets.topic.replication.factor process.roles socket.receive.buffer.bytes
	socket.request.max.bytes socket.send.buffer.bytes ssl.endpoint.identification.algorithm
	transaction.state.log.min.isr transaction.state.log.replication.factor zookeeper.connect
	zookeeper.connection.timeout.ms`)

// ignores says why the image does not turn a variable into its key. It is empty if the image does.
func (image imageRules) ignores(name, key string) string {
	hasCFG := strings.HasPrefix(name, "KAFKA_CFG_")
	switch {
	case image.variables == noVariables:
		return "Kafka starts from a properties file here, and no variable is added to it"
	case image.variables == plainPrefix && hasCFG:
		return "this image does not know Bitnami's prefix; leave out CFG_"
	case image.variables == cfgPrefix && !hasCFG && !slices.Contains(bitnamiAliases, key):
		return "Bitnami's image takes this key only with the prefix KAFKA_CFG_"
	}
	return ""
}

// settingsOfVariables turns a container's environment into Kafka's keys, each once.
func (r *reader) settingsOfVariables(c container, image imageRules) []Setting {
	var settings []Setting
	index := map[string]int{}
	aliased := map[string]bool{}
	for _, entry := range c.environment {
		if image.translate != nil {
			entry = image.translate(entry)
		}
		setting := r.settingOfVariable(entry, image)
		if image.variables == cfgPrefix && !setting.Variable {
			isAlias := !strings.HasPrefix(entry.Key, "KAFKA_CFG_")
			if aliased[setting.Key] && !isAlias {
				continue
			}
			aliased[setting.Key] = isAlias
		}
		if at, seen := index[setting.Key]; seen {
			settings[at] = setting
		} else {
			index[setting.Key] = len(settings)
			settings = append(settings, setting)
		}
	}
	return settings
}

func (r *reader) settingOfVariable(entry Setting, image imageRules) Setting {
	key, isSetting := keyOfVariable(entry.Key)
	meant := strings.ToUpper(strings.TrimSpace(key))
	if meantKey, _ := keyOfVariable(meant); !isSetting && InServer.Has(meantKey) {
		r.notice(entry.File, entry.Line, "this does not set %s; write %s=value, in capitals and without spaces",
			meantKey, meant)
	}
	if why := image.ignores(entry.Key, key); isSetting && why != "" {
		if InServer.Has(key) {
			r.notice(entry.File, entry.Line, "%s has no effect: %s", entry.Key, why)
		}
		key, isSetting = entry.Key, false
	}
	setting := newSetting(key, entry.Value, entry.File, entry.Line)
	setting.Variable = !isSetting
	// Images differ on an empty number or boolean: some leave the key out, and some pass it on.
	definition, _ := InServer.Define(key)
	if setting.Value == "" && definition.isNumberOrBoolean() {
		setting.Unresolved = true
	}
	return setting
}

// keyOfVariable gives the key that a variable names with either prefix.
func keyOfVariable(name string) (key string, isSetting bool) {
	rest, prefixed := strings.CutPrefix(name, "KAFKA_")
	rest, explicit := strings.CutPrefix(rest, "CFG_")
	key = keySpelling.Replace(strings.ToLower(rest))
	switch {
	case !prefixed || !keyShape.MatchString(key):
		return firstWord.FindString(name), false // "- NAME value" is all name, and the value may be a secret
	case explicit || InServer.Has(key) || strings.HasPrefix(key, "listener.name.") || !scriptVariable.MatchString(rest):
		return key, true
	}
	return name, false
}
