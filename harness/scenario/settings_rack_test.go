package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestClientRackIsTakenOnlyWhereAFollowerCanServeIt(t *testing.T) {
	const selector = ", config: {" + replicaSelectorKey + ": " + rackAwareSelector + "}"
	for _, test := range []struct{ rack, config, want string }{
		{"c", selector, "c"},
		{"a", selector, ""},
		{"elsewhere", selector, ""},
		{"c", "", ""},
	} {
		path := filepath.Join(t.TempDir(), "consumer.properties")
		if err := os.WriteFile(path, []byte("group.id=g\nclient.rack="+test.rack+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		files, err := ReadFiles([]string{path})
		if err != nil {
			t.Fatal(err)
		}
		text := "cluster: {racks: [a, b, c]" + test.config + "}\nsteps: [{sleep: 1s}]\n"
		s, err := Parse("test", []byte(text), Overrides{Config: files})
		if err != nil {
			t.Fatal(err)
		}
		c := s.Cases[0]
		listedAsApplied := slices.ContainsFunc(c.Given, func(given Setting) bool {
			return given.Key == clientRackKey && given.Status == history.Applied
		})
		if c.Workload.Rack != test.want || listedAsApplied != (test.want != "") {
			t.Errorf("%+v: the rack is %q, and the settings are %+v", test, c.Workload.Rack, c.Given)
		}
	}
}

func TestShareWorkloadIsSkippedOnAnOlderKafka(t *testing.T) {
	s, err := Parse("test", []byte("workload: {kind: share}\nsteps: [{sleep: 1s}]\n"), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	if s.TooOld("4.1.0") == "" || s.TooOld("4.2.0") != "" {
		t.Errorf("it needs Kafka %q", s.NeedsKafka)
	}
}
