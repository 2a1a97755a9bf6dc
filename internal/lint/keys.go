package lint

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// checkKeys checks the keys themselves, in a file that is read in the given places.
func (l *fileLinter) checkKeys(settings []kafkaconf.Setting, places ...kafkaconf.Place) {
	winners := map[string]kafkaconf.Setting{}
	for _, s := range settings {
		winners[s.Key] = s
	}
	for _, s := range settings {
		at := slices.IndexFunc(places, func(p kafkaconf.Place) bool { return p.Has(s.Key) })
		switch winner := winners[s.Key]; {
		case s.Variable:
		case s != winner:
			if s.Value != winner.Value && slices.Contains(lossKeys, s.Key) {
				l.add(s, Finding{
					Rule: "overridden", Risk: Note, Fix: "keep one of the two",
					Problem: s.Key + " is set again later, and only the later value is judged",
				})
			}
		case at < 0:
			l.checkForeignKey(s, places[0])
		default:
			definition, _ := places[at].Define(s.Key)
			l.checkKnownKey(s, definition)
		}
	}
}

func (l *fileLinter) checkKnownKey(s kafkaconf.Setting, definition kafkaconf.Definition) {
	_, replaced := s.Replaced()
	switch {
	case s.Key == "zookeeper.connect" && l.config.ZooKeeper && l.version.dropped(definition.Removed):
		f := removedKey(s.Key, definition.Removed)
		f.Risk = Availability
		f.Problem += ", so this broker cannot start"
		f.Fix = "migrate to KRaft on 3.9 first"
		l.add(s, f)
	case l.version.dropped(definition.Removed):
		l.add(s, removedKey(s.Key, definition.Removed))
	case s.Unresolved && !replaced:
		l.addUnresolved(s, slices.Contains(lossKeys, s.Key))
	}
}

// addUnresolved notes a placeholder. One that decides loss makes the result inconclusive.
func (l *fileLinter) addUnresolved(s kafkaconf.Setting, decidesLoss bool) {
	l.inconclusive = l.inconclusive || decidesLoss
	l.add(s, Finding{
		Rule: "unresolved", Risk: Note, Fix: "fill it in; for Compose or Spring Boot, set the variable",
		Problem: s.Name() + " is a placeholder with no value, so it is not judged",
	})
}

// pluginPrefixes start keys that are spelled freely, or that other vendors define.
var pluginPrefixes = []string{"confluent.", "kafka.", "internal.", "cruise.control.", "strimzi."}

func (l *fileLinter) checkForeignKey(s kafkaconf.Setting, place kafkaconf.Place) {
	if readers := kafkaconf.PlacesOf(s.Key); len(readers) > 0 {
		var names []string
		for _, reader := range readers {
			names = append(names, string(reader))
		}
		owner := strings.Join(names, " or ")
		l.add(s, Finding{
			Rule: "wrong-file", Risk: Note, Fix: "move it to the " + owner + " configuration, or delete it",
			Problem: s.Key + " is a " + owner + " setting, and has no effect here",
		})
		return
	}
	if s.IsVendorReplication() && s.Number() == 1 {
		l.add(s, weakInternalTopic(valueOf(s).String(), "the plug-in's records", "set it to 3"))
		return
	}
	f := Finding{Rule: "unknown-key", Risk: Note}
	f.Problem = s.Key + " is not a setting of Apache Kafka that ackproof knows"
	_, replaced := s.Replaced()
	ofPlugin := slices.ContainsFunc(pluginPrefixes, func(prefix string) bool {
		return strings.HasPrefix(s.Key, prefix)
	})
	if meant := nearestKey(s.Key, place); meant != "" {
		f.Fix = "did you mean " + meant + "?"
	} else if replaced || ofPlugin {
		return
	}
	l.add(s, f)
}

// nearestKey finds the key that was meant, despite another letter case, other separators, a prefix or one typo.
func nearestKey(key string, place kafkaconf.Place) string {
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
