package main

import (
	"slices"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// markMaskedDifferences records which masked values differ between the two sides' files. Saved runs hold neither the
// values nor a digest of them, from which a short secret could be guessed, so this is the only time to tell.
func markMaskedDifferences(scenarios []*scenario.Scenario, before, after kafkaconf.Config) {
	for _, s := range scenarios {
		for _, c := range s.Cases {
			for i, setting := range c.Given {
				differsFor := func(role string) bool { return mayDiffer(before, after, role, setting.Key) }
				c.Given[i].Differs = setting.Value == text.Mask && slices.ContainsFunc(setting.For, differsFor)
			}
		}
	}
}

// mayDiffer counts a value that it cannot find on either side as changed, since nothing shows that it is the same.
func mayDiffer(before, after kafkaconf.Config, role, key string) bool {
	from, to := valuesFor(before, role, key), valuesFor(after, role, key)
	return len(from) == 0 || !slices.Equal(from, to)
}

func valuesFor(config kafkaconf.Config, role, key string) []string {
	var values []string
	for _, setting := range settingsFor(config, role) {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return slices.Compact(values)
}

// settingsFor returns the settings that a run records under a role, or none if it does not know the role.
func settingsFor(config kafkaconf.Config, role string) []kafkaconf.Setting {
	var settings []kafkaconf.Setting
	switch role {
	case "broker":
		settings = config.Broker
	case "controller":
		settings = config.Controller
	case "producer":
		settings = config.Producer
	case "consumer":
		settings = config.Consumer
	case "topic":
		for _, topic := range config.Topics {
			settings = append(settings, topic.Settings...)
		}
	case "cluster":
		for _, skipped := range slices.Concat(config.NotUnderstood, config.NotTested) {
			settings = append(settings, skipped.Setting)
		}
		// A broker's rack is recorded as the cluster's.
		settings = append(settings, config.Broker...)
	}
	return settings
}
