package main

import (
	"testing"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func TestAChangeThatOneLabValueCannotFollowIsMarked(t *testing.T) {
	// Each character is the value of one topic, node and client. A dash means that it lacks the key.
	configOf := func(values string) (c kafkaconf.Config) {
		for i, value := range values {
			name := string(rune('a' + i))
			var own []kafkaconf.Setting
			if value != '-' {
				own = []kafkaconf.Setting{{Key: "k", Value: string(value)}}
			}
			c.Topics = append(c.Topics, kafkaconf.Topic{Name: name, Settings: own})
			c.Nodes = append(c.Nodes, kafkaconf.Node{Name: name, Broker: true, Settings: own})
			c.Clients = append(c.Clients, kafkaconf.Client{File: name, Producer: true, Settings: own})
			c.Broker = append(c.Broker, own...)
		}
		c.Producer = c.Broker
		return c
	}
	for _, c := range []struct {
		before, after   string
		topics, servers bool
	}{
		{"22-", "22-", false, false},
		{"222", "2-2", true, true},
		{"22-", "2-2", true, true},
		{"222", "3-3", true, true},
		{"222", "333", true, false},
		{"2--", "3--", false, false},
		{"22", "222", true, false},
		{"22", "22-", false, true},
	} {
		for role, want := range map[string]bool{"topic": c.topics, "broker": c.servers, "producer": c.servers} {
			given := []scenario.Setting{{Given: history.Setting{Key: "k", For: []string{role}}}}
			scenarios := []*scenario.Scenario{{Cases: []scenario.Case{{Given: given}}}}
			markUnevenChanges(scenarios, configOf(c.before), configOf(c.after))
			if given[0].Uneven != want {
				t.Errorf("%s from %s to %s: got %t", role, c.before, c.after, given[0].Uneven)
			}
		}
	}
}
