package scenario

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
)

func TestATopicWithOneReplicaIsPointedOut(t *testing.T) {
	for file, want := range map[string]bool{
		"node.id=1\nmin.insync.replicas=2":        true,
		"node.id=1\ndefault.replication.factor=3": false,
	} {
		s := parseOneStep(t, "", Overrides{Config: filesOfTexts(t, file)})
		if strings.Contains(s.Description, "one replica") != want {
			t.Errorf("with %q, the description is %q", file, s.Description)
		}
	}
}

func TestAnUpgradeToTheSameVersionIsPointedOut(t *testing.T) {
	s, err := Load("rolling-upgrade", Overrides{Kafka: dist.Source{Version: "4.4.0"}, To: "4.4.0"})
	if err != nil || !strings.Contains(s.Description, "both before and after") {
		t.Errorf("got %+v, %v", s, err)
	}
}
