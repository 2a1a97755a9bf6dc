package containers

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func decode[Object podObject | podSet | engineObject](t *testing.T, encoded string) (object Object) {
	t.Helper()
	if err := json.Unmarshal([]byte(encoded), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestParseProcess(t *testing.T) {
	const files = "dir=/data\r\n#\ncluster.id=abc\nnode.id=2\n\njar=/libs/kafka_2.13-4.4.0.jar\nquorum=/meta\n"
	got, err := parseProcess("pid=7\nparent=tini\n" + files)
	want := process{
		ClusterID: "abc", ID: 2, Version: "4.4.0", pid: 7, endsContainer: true,
		dirs: []string{"/data", "/meta"}, quorumState: "/meta/__cluster_metadata-0/quorum-state",
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}

	for start, works := range map[string]bool{
		"pid=7\nparent=tini\n": true, "pid=7\nparent=\n": true,
		"pid=1\nparent=\n": false, "pid=7\nparent=supervisord\n": false,
	} {
		if found, err := parseProcess(start + files); err != nil || signalsWork(&Node{process: found}) != works {
			t.Errorf("%q: got %+v, %v", start, found, err)
		}
	}
	for printed, why := range map[string]string{
		"": "no Kafka", "pid=7\n": "still starting", "pid=7\n" + files + "pid=9\n": "several",
	} {
		if _, err := parseProcess(printed); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q: got %v", printed, err)
		}
	}
}

func TestOnlyTheInnermostMountDecidesWhetherDataPersists(t *testing.T) {
	p := decode[podObject](t, `{"spec": {
		"containers": [
			{"name": "kafka", "volumeMounts": [
				{"name": "scratch", "mountPath": "/data/tmp"}, {"name": "disk", "mountPath": "/data/"}]},
			{"name": "sidecar", "volumeMounts": [{"name": "disk", "mountPath": "/logs"}]}],
		"volumes": [{"name": "disk", "persistentVolumeClaim": {}}, {"name": "scratch", "emptyDir": {}}]}}`)
	for dir, want := range map[string]bool{
		"/data": true, "/data/kafka": true, "/data/tmp2": true,
		"/data/tmp/kafka": false, "/data2": false, "/logs": false,
	} {
		if p.persists("kafka", dir) != want {
			t.Errorf("%s: want %t", dir, want)
		}
	}
}

func TestRollOuts(t *testing.T) {
	const three = `"spec": {"replicas": 3}, "status": {"replicas": 3, `
	for set, want := range map[string]bool{
		three + `"updatedReplicas": 3, "readyReplicas": 3}`:                                false,
		three + `"updatedReplicas": 2, "readyReplicas": 3}`:                                true,
		three + `"updatedReplicas": 3, "readyReplicas": 2}`:                                true,
		three + `"updatedReplicas": 3, "readyReplicas": 3}, "metadata": {"generation": 1}`: true,
		`"status": {"pods": 3, "currentPods": 3, "readyPods": 3}`:                          false,
		`"status": {"pods": 3, "currentPods": 2, "readyPods": 3}`:                          true,
		`"metadata": {"annotations": {"strimzi.io/manual-rolling-update": "true"}}`:        true,
	} {
		if decode[podSet](t, "{"+set+"}").rollsOut() != want {
			t.Errorf("%s: want %t", set, want)
		}
	}
}

func TestRulesMayBeLeftUntilAHelperEndsWell(t *testing.T) {
	ended := func(name, minute, code string) string {
		return `{"name": "` + name + `", "state": {"terminated": {"exitCode": ` + code +
			`, "finishedAt": "2027-01-01T09:` + minute + `:00Z"}}}`
	}
	for statuses, want := range map[string]bool{
		"":                               false,
		ended("debugger", "01", "137"):   false,
		ended("ackproof-a", "01", "137"): true,
		ended("ackproof-a", "02", "0") + "," + ended("ackproof-b", "01", "137"): false,
		ended("ackproof-a", "02", "137") + "," + ended("ackproof-b", "01", "0"): true,
	} {
		p := decode[podObject](t, `{"status": {"ephemeralContainerStatuses": [`+statuses+`]}}`)
		if p.lastHelperFailed() != want {
			t.Errorf("%s: want %t", statuses, want)
		}
	}
}

func TestAContainerThatASignalEndedMayBeANode(t *testing.T) {
	notRunning := errors.New("it is not running")
	for _, test := range []struct {
		state   string
		findErr error
		doubts  int
	}{
		{`{"exitCode": 137}`, notRunning, 1},
		{`{"exitCode": 0}`, notRunning, 0},
		{`{"running": true}`, errNoKafka, 0},
		{`{"running": true}`, errors.New("its Kafka is still starting"), 1},
	} {
		if got := decode[engineObject](t, `{"state": `+test.state+`}`).doubts(test.findErr); len(got) != test.doubts {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
