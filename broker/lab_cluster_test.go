package broker

import (
	"strings"
	"testing"
)

func unstarted(spec Spec) *labCluster {
	c, _ := (&Lab{}).addCluster(newEnvironment(nil), spec, Discard{})
	return c
}

func TestDialReachesOnlyTheLabsNodes(t *testing.T) {
	c := unstarted(DefaultSpec())
	for _, address := range []string{"broker-4:9092", "localhost:9092", "broker-1"} {
		_, err := c.connection.Dial(t.Context(), "tcp", address)
		if err == nil || !strings.Contains(err.Error(), "not a node of this lab") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
