package lint

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// keys judges the keys themselves, in a file that the places read.
func (j *fileJudge) keys(settings []kafkaconf.Setting, places ...kafkaconf.Place) {
	winners := map[string]kafkaconf.Setting{}
	for _, s := range settings {
		winners[s.Key] = s
	}
	for _, s := range settings {
		at := slices.IndexFunc(places, func(p kafkaconf.Place) bool { return slices.Contains(kafkaconf.PlacesOf(s.Key), p) })
		switch winner := winners[s.Key]; {
		case s.Variable:
		case s != winner:
			if s.Value != winner.Value && slices.Contains(lossKeys, s.Key) {
				j.add(s, Finding{Rule: "overridden", Risk: Note, Problem: s.Key + " is set again later, and only the later value is judged", Fix: "keep one of the two"})
			}
		case at < 0:
			j.foreignKey(s, places[0])
		default:
			definition, _ := places[at].Define(s.Key)
			j.knownKey(s, definition)
		}
	}
}

func (j *fileJudge) knownKey(s kafkaconf.Setting, definition kafkaconf.Definition) {
	_, replaced := s.Replaced()
	switch {
	case s.Key == "zookeeper.connect" && j.config.ZooKeeper && j.version.dropped(definition.Removed):
		f := removedKey(s.Key, definition.Removed)
		f.Risk, f.Problem, f.Fix = Availability, f.Problem+", so this broker cannot start", "migrate to KRaft on 3.9 first"
		j.add(s, f)
	case j.version.dropped(definition.Removed):
		j.add(s, removedKey(s.Key, definition.Removed))
	case s.Unresolved && !replaced:
		j.unresolved(s, slices.Contains(lossKeys, s.Key))
	}
}

// unresolved notes a placeholder. One that decides loss leaves the result in doubt.
func (j *fileJudge) unresolved(s kafkaconf.Setting, decidesLoss bool) {
	j.unknown = j.unknown || decidesLoss
	j.add(s, Finding{
		Rule: "unresolved", Risk: Note, Fix: "fill it in; for Compose or Spring Boot, set the variable",
		Problem: s.Name() + " is a placeholder with no value, so it is not judged",
	})
}

// pluginPrefixes start keys that are spelled freely, or that other vendors define.
var pluginPrefixes = []string{"confluent.", "kafka.", "internal.", "cruise.control.", "strimzi."}

func (j *fileJudge) foreignKey(s kafkaconf.Setting, place kafkaconf.Place) {
	if homes := kafkaconf.PlacesOf(s.Key); len(homes) > 0 {
		names := make([]string, len(homes))
		for i, home := range homes {
			names[i] = string(home)
		}
		owner := strings.Join(names, " or ")
		j.add(s, Finding{Rule: "wrong-file", Risk: Note, Problem: s.Key + " is a " + owner + " setting, and has no effect here", Fix: "move it to the " + owner + " configuration, or delete it"})
		return
	}
	if replicas := valueOf(s); s.IsVendorReplication() && replicas.number() == 1 {
		j.add(s, weakInternalTopic(replicas.String(), "the plug-in's records", "set it to 3"))
		return
	}
	f := Finding{Rule: "unknown-key", Risk: Note, Problem: s.Key + " is not a setting of Apache Kafka that ackproof knows"}
	_, replaced := s.Replaced()
	if meant := nearest(s.Key, place); meant != "" {
		f.Fix = "did you mean " + meant + "?"
	} else if replaced || slices.ContainsFunc(pluginPrefixes, func(prefix string) bool { return strings.HasPrefix(s.Key, prefix) }) {
		return
	}
	j.add(s, f)
}

// nearest finds the key that was meant, from another letter case, other separators, a prefix or a slip of one letter.
func nearest(key string, place kafkaconf.Place) string {
	key = strings.NewReplacer("_", ".", "-", ".").Replace(strings.ToLower(key))
	key = strings.TrimPrefix(strings.TrimPrefix(key, "kafka."), string(place)+".")
	for _, known := range place.Keys() {
		if key == known || len(key) > 8 && oneEditApart(key, known) {
			return known
		}
	}
	return ""
}

func oneEditApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}
