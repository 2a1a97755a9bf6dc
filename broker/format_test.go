package broker

import (
	"strings"
	"testing"
)

// The flags are also the key of the cached storage, so two clusters that differ here never share it.
func TestFormatFlagsFollowTheFiles(t *testing.T) {
	old := map[string]string{protocolKey: "3.5"}
	for _, c := range []struct {
		spec        Spec
		kafka, want string
	}{
		{Spec{}, "3.9.2", ""},
		{Spec{Files: Files{Broker: old}}, "3.9.2", "--release-version 3.5"},
		{Spec{Config: old}, "3.9.2", "--release-version 3.5"},
		{Spec{Files: Files{Broker: old}}, "4.4.0", ""},
		{Spec{MetadataVersion: "3.7-IV4", Files: Files{Controller: old}}, "3.9.2", "--release-version 3.7-IV4"},
		{
			Spec{MetadataVersion: "4.0", Features: map[string]int{"group.version": 0}},
			"4.4.0", "--release-version 4.0 --feature group.version=0",
		},
	} {
		if got := strings.Join(c.spec.formatFlags(c.kafka), " "); got != c.want {
			t.Errorf("%+v on %s: got %q, want %q", c.spec, c.kafka, got, c.want)
		}
	}
}
