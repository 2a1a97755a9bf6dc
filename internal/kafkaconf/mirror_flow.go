package kafkaconf

import (
	"os"
	"slices"
	"strings"
)

// Flow is one direction in which MirrorMaker 2 copies, between two of its Aliases.
type Flow struct {
	Source, Target string
	Aliases        []string
}

// ReadMirrorMaker returns the settings of an mm2.properties, and its first enabled flow in the order of its clusters.
// The settings are nil for a file of any other kind, which is left for Read to judge.
func ReadMirrorMaker(path string) ([]Setting, Flow, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // A pipe can be read only once.
		return nil, Flow{}, nil //nolint:nilerr // Read says what is wrong with the path.
	}
	file, err := readSource(path)
	if err != nil {
		return nil, Flow{}, err
	}
	settings, err := new(reader).settingsOf(path, file.text)
	if err != nil || !isMirrorMaker(settings) {
		return nil, Flow{}, nil //nolint:nilerr // Read names the mistake, in the terms of the file's own format.
	}
	if err := new(reader).readMirrorMaker(path, settings); err != nil {
		return nil, Flow{}, err
	}

	clusters, _ := Last(settings, "clusters")
	aliases := clusters.list()
	for _, source := range aliases {
		for _, target := range aliases {
			if isEnabled(settings, source, target) {
				return settings, Flow{Source: source, Target: target, Aliases: aliases}, nil
			}
		}
	}
	return nil, Flow{}, nil
}

// isEnabled counts a placeholder as true. A plain enabled=true turns on every flow.
func isEnabled(settings []Setting, source, target string) bool {
	enabled, _ := Last(slices.Concat(settings, under(settings, source+"->"+target+".")), "enabled")
	return source != target && (enabled.Unresolved || strings.EqualFold(enabled.Value, "true"))
}
