package kafkaconf

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Place is what reads a key.
type Place string

// The places of a key.
const (
	InServer   Place = "server"
	InProducer Place = "producer"
	InConsumer Place = "consumer"
	InTopic    Place = "topic"
)

// Definition is what Apache Kafka says about a key in one place.
type Definition struct {
	Type    string // as ConfigDef names it, in lower case
	Removed string // the first release without it, as in 4.0, or empty
}

func (d Definition) isNumberOrBoolean() bool { return integerBits[d.Type] > 0 || d.Type == "boolean" }

//go:embed keys.txt
var keyTable string

var definitions = sync.OnceValue(func() map[Place]map[string]Definition {
	all := map[Place]map[string]Definition{InServer: {}, InProducer: {}, InConsumer: {}, InTopic: {}}
	for line := range strings.Lines(keyTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := append(strings.Fields(line), "")
		for place := range strings.SplitSeq(fields[1], ",") {
			all[Place(place)][fields[0]] = Definition{Type: fields[2], Removed: fields[3]}
		}
	}
	return all
})

// Define looks a key up among those of Kafka 2.8 to 4.4.
func (p Place) Define(key string) (Definition, bool) {
	definition, ok := definitions()[p][key]
	return definition, ok
}

// Keys lists the keys of the place, sorted.
func (p Place) Keys() []string { return slices.Sorted(maps.Keys(definitions()[p])) }

// Has reports whether the key is read in this place.
func (p Place) Has(key string) bool {
	_, ok := p.Define(key)
	return ok
}

// PlacesOf lists where Kafka reads a key.
func PlacesOf(key string) []Place {
	all := []Place{InServer, InProducer, InConsumer, InTopic}
	return slices.DeleteFunc(all, func(p Place) bool { return !p.Has(key) })
}

func isKafkaKey(key string) bool { return len(PlacesOf(key)) > 0 }
