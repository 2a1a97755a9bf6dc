package broker

import (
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
