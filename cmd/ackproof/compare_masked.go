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
				differsFor := func(role string) bool {
					return !slices.Equal(valuesFor(before, role, setting.Key), valuesFor(after, role, setting.Key))
				}
				c.Given[i].Differs = setting.Value == text.Mask && slices.ContainsFunc(setting.For, differsFor)
			}
		}
	}
}

func valuesFor(config kafkaconf.Config, role, key string) []string {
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
	}
	var values []string
	for _, setting := range settings {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return slices.Compact(values)
}
