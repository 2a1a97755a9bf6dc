package kafkaconf

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	kafkaImage     = regexp.MustCompile(`(^|/)(kafka|kafka-native|cp-kafka|cp-server|cp-enterprise-kafka|confluent-local)([:@]|$)`)
	zooKeeperImage = regexp.MustCompile(`(^|/)(cp-)?zookeeper([:@]|$)`)
	confluentImage = regexp.MustCompile(`(^|/)(cp-[a-z-]+|confluent-local)([:@]|$)`)
	// kafkaTool tells a job that borrows a Kafka image, and often a broker's environment, from a broker.
	kafkaTool   = regexp.MustCompile(`kafka-(topics|configs|acls|console-|ready)|connect-(distributed|standalone)|zookeeper-server-start`)
	kafkaServer = regexp.MustCompile(`kafka-server-start|/docker/run|/run\.sh|start-kafka`)
	firstWord   = regexp.MustCompile(`^\s*[^\s:]*`)
	// scriptVariable matches, after KAFKA_, what the images' scripts read for themselves.
	scriptVariable = regexp.MustCompile(`(^|_)(OPTS|FILENAME|CREDENTIALS|COMMAND|USERS?|PASSWORDS?|HOME|VERSION)$|` +
		`^(JMX|LOG4J|TOOLS|KRAFT|TLS|CREATE_TOPICS|CLUSTER_ID|ENABLE_KRAFT|ZOOKEEPER_PROTOCOL|DEBUG|GC_LOG|DATA_DIRS?|INITIAL_CONTROLLERS)(_|$)`)
	keySpelling = strings.NewReplacer("___", "-", "__", "_", "_", ".")
	release     = regexp.MustCompile(`^(?:2\.1[1-3]-|.*-kafka-|v)?(\d+)\.(\d+)(?:\.(\d+))?`)
)

// finishCompose makes a server of each service that runs Kafka.
func (r *reader) finishCompose() error {
	p := &r.compose
	if p.vars == nil {
		return nil
	}
	before, ensemble, usesZooKeeper := len(r.servers), 0, false
	profiles, _ := p.vars.lookup("COMPOSE_PROFILES")
	for _, s := range p.services {
		settings := s.settings()
		switch active := s.active(strings.Split(profiles, ",")); {
		case active && zooKeeperImage.MatchString(s.image):
			ensemble += s.replicas
		case !s.runsKafka(settings):
		case !active:
			r.notice(s.file, s.line, "the service %s is left out: it has no replicas, or COMPOSE_PROFILES names none of its profiles", s.name)
		default:
			if err := r.addService(s, settings); err != nil {
				return err
			}
			usesZooKeeper = usesZooKeeper || onZooKeeper(settings)
		}
	}
	if len(r.servers) == before {
		return errorAt(p.file, 0, "has no service that runs Kafka: one with a Kafka image, or with KAFKA_* or KAFKA_CFG_* "+
			"listeners, roles or an ID. For a service in a profile, set COMPOSE_PROFILES")
	}
	if usesZooKeeper {
		r.config.Controllers = ensemble
	}
	return nil
}

func (r *reader) addService(s *service, settings []Setting) error {
	if err := checkValues(settings, InServer); err != nil {
		return err
	}
	node := Node{Name: s.name, File: s.file, Line: s.line, Count: s.replicas, Settings: settings, Partial: len(s.unread) > 0}
	node.Broker, node.Controller = rolesOf(settings)
	r.servers = append(r.servers, server{Node: node, rank: s.rank, identity: "service " + s.name})
	for _, n := range append(s.unread, s.nameNotices()...) {
		r.notice(n.File, n.Line, "%s", n.Text)
	}
	named, _ := Last(settings, "KAFKA_VERSION")
	version := cmp.Or(imageVersion(s.image), versionIn(named.Value))
	if r.config.Version = cmp.Or(r.config.Version, version); version != "" && version != r.config.Version {
		r.notice(s.file, s.line, "the service %s runs Kafka %s, but the cluster is taken as %s", s.name, version, r.config.Version)
	}
	return nil
}

func (s *service) active(profiles []string) bool {
	chosen := func(profile string) bool {
		return profile == "*" || slices.Contains(s.profiles, strings.TrimSpace(profile))
	}
	return s.replicas > 0 && (len(s.profiles) == 0 || slices.ContainsFunc(profiles, chosen))
}

func (s *service) runsKafka(settings []Setting) bool {
	if kafkaTool.MatchString(s.command) && !kafkaServer.MatchString(s.command) {
		return false
	}
	marked := slices.ContainsFunc(settings, func(setting Setting) bool {
		// Confluent's examples give their tool containers KAFKA_BROKER_ID: ignored.
		return setting.Key == "listeners" || slices.Contains(serverMarks, setting.Key) && setting.Value != "ignored"
	})
	return marked || kafkaImage.MatchString(s.image) && (strings.TrimSpace(s.command) == "" || kafkaServer.MatchString(s.command))
}

// settings turns the environment into Kafka's keys, each once.
func (s *service) settings() []Setting {
	var settings []Setting
	place := map[string]int{}
	for _, entry := range slices.Concat(s.fromFiles, s.environment) {
		key, isSetting := keyOfVariable(entry.Key)
		setting := newSetting(key, entry.Value, entry.File, entry.Line)
		setting.Variable = !isSetting
		// Images differ on an empty number or boolean: some leave the key out, and some pass it on.
		if definition, _ := InServer.Define(key); setting.Value == "" && (integerBits[definition.Type] > 0 || definition.Type == "boolean") {
			setting.Unresolved = true
		}
		if at, seen := place[key]; seen {
			settings[at] = setting
		} else {
			place[key], settings = len(settings), append(settings, setting)
		}
	}
	return settings
}

func keyOfVariable(name string) (key string, isSetting bool) {
	rest, prefixed := strings.CutPrefix(name, "KAFKA_")
	rest, explicit := strings.CutPrefix(rest, "CFG_")
	key = keySpelling.Replace(strings.ToLower(rest))
	switch {
	case !prefixed || !keyShape.MatchString(key):
		return firstWord.FindString(name), false // "- NAME value" is all name, and the value may be a secret
	case explicit || InServer.has(key) || strings.HasPrefix(key, "listener.name.") || !scriptVariable.MatchString(rest):
		return key, true
	}
	return name, false
}

// nameNotices warns of variables that are meant as settings, but that the image does not take for them.
func (s *service) nameNotices() []Notice {
	bitnami := strings.Contains(s.image, "bitnami")
	plain := strings.Contains(s.image, "apache/kafka") || confluentImage.MatchString(s.image)
	var notices []Notice
	for _, entry := range slices.Concat(s.fromFiles, s.environment) {
		key, isSetting := keyOfVariable(entry.Key)
		meant := strings.ToUpper(strings.TrimSpace(key))
		if meantKey, _ := keyOfVariable(meant); !isSetting && InServer.has(meantKey) {
			notices = append(notices, Notice{entry.File, entry.Line, "this does not set " + meantKey + "; write " + meant + "=value, in capitals and without spaces"})
		}
		if _, replaced := (Setting{Key: key}).Replaced(); replaced || !InServer.has(key) {
			continue
		}
		if explicit := strings.HasPrefix(entry.Key, "KAFKA_CFG_"); explicit && plain {
			notices = append(notices, Notice{entry.File, entry.Line, entry.Key + " is read here, but this image ignores it; leave out CFG_"})
		} else if !explicit && bitnami {
			notices = append(notices, Notice{entry.File, entry.Line, entry.Key + " is read here, but Bitnami's image may ignore it; start it with KAFKA_CFG_"})
		}
	}
	return notices
}

func imageVersion(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if !kafkaImage.MatchString(image) || placeholder.MatchString(image) {
		return ""
	}
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	if !confluentImage.MatchString(image) {
		// Other publishers number their images as they like.
		if version := versionIn(tag); version >= "2" && version < "9" {
			return version
		}
		return ""
	}
	match := release.FindStringSubmatch(tag)
	if match == nil {
		return ""
	}
	// Confluent's patch numbers are its own, so only the release line carries over.
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	switch {
	case major >= 7:
		return fmt.Sprintf("%d.%d.0", major-4, minor)
	case major == 6:
		return fmt.Sprintf("2.%d.0", minor+6)
	case major == 5:
		return fmt.Sprintf("2.%d.0", minor)
	}
	return ""
}

func versionIn(text string) string {
	match := release.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1] + "." + match[2] + "." + cmp.Or(match[3], "0")
}
