package kafkaconf

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxScripts = 100

// script is a command or a shell script. It is searched for a few forms, and never run.
type script struct {
	text  string
	place element
	// multiline is set where the lines of the text are those of the file, starting below the place.
	multiline bool
}

// scriptAt joins the words of a command, and leaves out the lines that are comments.
func scriptAt(place element, words ...string) script {
	for i, word := range words {
		words[i] = shellComment.ReplaceAllString(word, "")
	}
	s := script{text: strings.Join(words, " "), place: place}
	if items := place.items(); len(items) > 0 && items[len(items)-1].node.Style == yaml.LiteralStyle {
		s.place.line, s.multiline = items[len(items)-1].node.Line, true
	}
	return s
}

// placeAt gives the place of an offset in the text.
func (s script) placeAt(offset int) element {
	place := s.place
	if s.multiline {
		place.line += 1 + strings.Count(s.text[:offset], "\n")
	}
	return place
}

// shellValue is one word of a command, with or without quotes.
const shellValue = `("[^"\n]*"|'[^'\n]*'|\$\([^\n]*\)|(?:\$\{[^}\n]*\}|[^\s;&"'\\])*)`

var (
	shellComment = regexp.MustCompile(`(?m)^[ \t]*#.*`)
	overrideFlag = regexp.MustCompile(`--override[\s\\=]+["']?([a-z][\w.-]*)=` + shellValue)
	exportLine   = regexp.MustCompile(`\bexport\s+(KAFKA_\w+)=` + shellValue)
	branches     = regexp.MustCompile(`(^|[\s;])(if|case)\s|\|\||\]\s*&&`)
	topicsTool   = regexp.MustCompile(`kafka-topics`)
	commandEnd   = regexp.MustCompile(`[;&|]|[^\\\n]\n`)
	// serverDurabilityName matches the settings that decide loss, as keys, variables or flags.
	serverDurabilityName = regexp.MustCompile(`(?i)min[._]insync[._]replicas|unclean[._]leader[._]election[._]enable|` +
		`replication[._-]factor|replica-assignment|rpk topic create|kafkactl create`)
)

// scriptSettings is what a server's command sets.
type scriptSettings struct {
	exports, overrides []Setting
}

// readScripts reads the topics that a container creates and, for a server, its --override arguments and exported
// variables. Any other mention of a durability setting is not understood.
func (r *reader) readScripts(c container, isServer bool) (scriptSettings, error) {
	var found scriptSettings
	for i, s := range c.allScripts() {
		if len(topicsTool.FindAllStringIndex(s.text, maxEnvEntries)) == maxEnvEntries {
			return found, s.place.errorf("this command runs kafka-topics %d times or more", maxEnvEntries)
		}
		// What is understood is blanked in rest, so that only the other mentions remain.
		rest := []byte(s.text)
		if isServer && i < len(c.scripts) {
			found.overrides = append(found.overrides, s.take(overrideFlag, rest)...)
			exports := s.take(exportLine, rest)
			if branches.MatchString(s.text) {
				r.flagDurabilitySettings(exports, "the script may export it only in some cases")
				for j, export := range exports {
					exports[j].Value = "${" + export.Key + "}"
				}
			}
			found.exports = append(found.exports, exports...)
		}
		if err := r.takeTopics(s, rest); err != nil {
			return found, err
		}
		for _, at := range serverDurabilityName.FindAllIndex(rest, maxScripts) {
			place := s.placeAt(at[0])
			r.notUnderstoodAt(s.text[at[0]:at[1]], place.file, place.line,
				"a command uses it in a way that is not read")
		}
	}
	return found, nil
}

func (r *reader) flagDurabilitySettings(entries []Setting, why string) {
	for _, entry := range entries {
		if serverDurabilityName.MatchString(entry.Key) {
			r.notUnderstoodAt(firstWord.FindString(entry.Key), entry.File, entry.Line, why)
		}
	}
}

// take lists the names and values that a pattern matches, and blanks them in the rest.
func (s script) take(pattern *regexp.Regexp, rest []byte) []Setting {
	var settings []Setting
	for _, at := range pattern.FindAllStringSubmatchIndex(s.text, maxEnvEntries) {
		place := s.placeAt(at[0])
		value := strings.Trim(s.text[at[4]:at[5]], `"'`)
		if strings.ContainsAny(value, "$`") && !placeholder.MatchString(value) {
			value = "$(" + value + ")"
		}
		settings = append(settings, newSetting(s.text[at[2]:at[3]], value, place.file, place.line))
		clear(rest[at[0]:at[1]])
	}
	return settings
}

// takeTopics reads each kafka-topics --create, and blanks it in the rest.
func (r *reader) takeTopics(s script, rest []byte) error {
	starts := topicsTool.FindAllStringIndex(s.text, -1)
	for i, at := range starts {
		start, end := at[0], len(s.text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		if stop := commandEnd.FindStringIndex(s.text[start:end]); stop != nil {
			end = start + stop[0] + 1
		}
		words := splitAtAny(s.text[start:end], " \t\n\\\"';&|")
		if !slices.Contains(words, "--create") {
			continue
		}
		if err := r.addCreatedTopic(words, s.placeAt(start)); err != nil {
			return err
		}
		clear(rest[start:end])
	}
	return nil
}

func splitAtAny(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

func (r *reader) addCreatedTopic(words []string, place element) error {
	topic := Topic{File: place.file, Line: place.line}
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		switch flag {
		case "--topic":
			topic.Name = value
			if !strings.Contains(value, "(") {
				topic.Name = strings.TrimRight(value, ")") // the end of a subshell
			}
		case "--partitions":
			topic.Partitions, _ = place.parseCount(value, 1, math.MaxInt32)
		case "--replication-factor":
			topic.Replicas = r.replicasOf(value, place)
		case "--replica-assignment":
			r.notUnderstoodAt(flag, place.file, place.line, "replica assignments are not read")
		case "--config":
			key, value, _ := strings.Cut(value, "=")
			if !keyShape.MatchString(key) {
				r.notUnderstoodAt(flag, place.file, place.line, "its key is not written out")
				continue
			}
			topic.Settings = append(topic.Settings, newSetting(key, value, place.file, place.line))
		}
	}
	r.addTopic(topic)
	return checkValues(topic.Settings, InTopic)
}

// replicasOf reads a replica count in a command. It is 0 where the brokers' default applies, or it is not known.
func (r *reader) replicasOf(text string, place element) int {
	replicas, err := place.parseCount(text, 1, math.MaxInt16)
	if err != nil && text != "-1" {
		r.notUnderstoodAt("a topic's replication factor", place.file, place.line, "it is not a plain number")
	}
	return replicas
}

// addTopic lists once a topic that several containers create from one line.
func (r *reader) addTopic(topic Topic) {
	recent := r.config.Topics[max(0, len(r.config.Topics)-maxEnvEntries):]
	listed := slices.ContainsFunc(recent, func(t Topic) bool {
		return t.Name == topic.Name && t.File == topic.File && t.Line == topic.Line && t.Replicas == topic.Replicas &&
			slices.Equal(t.Settings, topic.Settings)
	})
	if !listed {
		r.config.Topics = append(r.config.Topics, topic)
	}
}

// readCreateTopics reads a variable such as KAFKA_CREATE_TOPICS, which lists name:partitions:replicas[:cleanup.policy].
func (r *reader) readCreateTopics(c container, image imageRules) error {
	if ignored, set := Last(c.environment, "KAFKA_CREATE_TOPICS"); set && image.topicsVariable == "" {
		r.notice(ignored.File, ignored.Line, "this image ignores KAFKA_CREATE_TOPICS, and creates no topic")
	}
	list, set := Last(c.environment, image.topicsVariable)
	if !set {
		return nil
	}
	place := element{file: list.File, line: list.Line}
	separator, _ := Last(c.environment, "KAFKA_CREATE_TOPICS_SEPARATOR")
	if len(separator.Value) == 1 {
		list.Value = strings.ReplaceAll(list.Value, separator.Value, ",")
	}
	entries := splitAtAny(list.Value, ", \t\n\"'")
	if len(entries) > maxEnvEntries {
		return place.errorf("%s lists more than %d topics", list.Key, maxEnvEntries)
	}
	for _, entry := range entries {
		fields := append(strings.Split(entry, ":"), "", "", "")
		topic := Topic{Name: fields[0], File: list.File, Line: list.Line}
		topic.Partitions, _ = place.parseCount(fields[1], 1, math.MaxInt32)
		topic.Replicas = r.replicasOf(fields[2], place)
		if fields[3] != "" {
			topic.Settings = []Setting{newSetting("cleanup.policy", fields[3], list.File, list.Line)}
		}
		r.addTopic(topic)
	}
	return nil
}
