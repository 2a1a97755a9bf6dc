package broker

import (
	"slices"
	"strings"
	"testing"
)

func TestPropertiesKeepValuesWhole(t *testing.T) {
	got := string(properties(map[string]string{"a b=c": " C:\\é\nlisteners=x"}))
	if want := `a\ b\=c=\ C:\\\u00e9\u000alisteners=x` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheUsersSettingsWinOverLabTimers(t *testing.T) {
	spec := DefaultSpec()
	spec.Config = map[string]string{"replica.lag.time.max.ms": "9000"}
	c := unstarted(spec)
	file := string(c.labNodes[0].serverFile().Data)
	if !strings.Contains(file, "replica.lag.time.max.ms=9000\n") {
		t.Errorf("the lab wrote:\n%s", file)
	}
	listed := strings.Join(spec.LabSettings(), " ")
	if strings.Contains(listed, "replica.lag") || !strings.Contains(listed, "broker.session.timeout.ms=3000") {
		t.Errorf("the lab lists %s", listed)
	}
	spec.Timers = "default"
	spec.JVM = "stock"
	if spec.LabSettings() != nil {
		t.Errorf("with Kafka's defaults the lab still sets %v", spec.LabSettings())
	}
}

func TestOnlyBrokersWhoseRaftThreadWouldLoopGetALongFetchTimeout(t *testing.T) {
	const key = "controller.quorum.fetch.timeout.ms"
	for name, test := range map[string]struct {
		version string
		change  func(*Spec)
		want    []string
	}{
		"4.4":            {"4.4.0", func(*Spec) {}, []string{"broker-1", "broker-2", "broker-3"}},
		"4.1":            {"4.1.1", func(*Spec) {}, nil},
		"a later one":    {"4.5.0", func(*Spec) {}, nil},
		"one voter":      {"4.2.0", func(s *Spec) { s.Combined = true }, []string{"broker-2", "broker-3"}},
		"all voters":     {"4.2.0", func(s *Spec) { s.Combined, s.Controllers = true, 3 }, nil},
		"Kafka's timers": {"4.4.0", func(s *Spec) { s.Timers = "default" }, nil},
		"on 127.0.0.1":   {"4.4.0", func(s *Spec) { s.Loopback = true }, nil},
		"the user's own": {"4.4.0", func(s *Spec) { s.Files.Broker = map[string]string{key: "2000"} }, nil},
	} {
		spec := DefaultSpec()
		test.change(&spec)
		c := unstarted(spec)
		c.lab.kafka.Version = test.version
		var got []string
		for _, n := range c.labNodes {
			if n.serverConfig()[key] == "3600000" {
				got = append(got, n.Name)
			}
		}
		listed := slices.Contains(spec.LabSettingsOn(test.version), key+"=3600000")
		if !slices.Equal(got, test.want) || listed != (test.want != nil) {
			t.Errorf("%s: it is set on %v, and listed: %t", name, got, listed)
		}
	}
}
