package failpoint

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
)

func TestARuleActsOnlyOnItsTopicsAndWhileItsGateIsOpen(t *testing.T) {
	point, _ := Named("high-watermark")
	script := Rule{ID: 7, Point: point, Action: Crash, Topics: []string{"a", "b"}}.Script()
	const want = `RULE failpoint-7
CLASS Partition
METHOD maybeIncrementLeaderHW
AT EXIT
BIND gate = new java.io.File("failpoint-7")
IF (($! && $0.topic().equals("a")) || ($! && $0.topic().equals("b"))) && gate.length() > 0
DO traceln("ackproof: failpoint 7 fired: crash at high-watermark"); killJVM(137)
ENDRULE
`
	if script != want {
		t.Errorf("got:\n%s", script)
	}
}

func TestARuleIsLoadedOnlyIfBytemanSaysSo(t *testing.T) {
	for answer, loaded := range map[string]bool{
		"install rule failpoint-0\nOK\n": true, "EXCEPTION ParseException\nOK\n": false, "install rule": false,
	} {
		var sent bytes.Buffer
		err := Rule{}.Load(struct {
			io.Reader
			io.Writer
		}{strings.NewReader(answer), &sent})
		if (err == nil) != loaded || !strings.HasSuffix(sent.String(), "ENDRULE\nENDSCRIPT\nENDLOAD\n") {
			t.Errorf("%q: got %v, after sending %q", answer, err, &sent)
		}
	}
}

func TestTheManualHasEveryPoint(t *testing.T) {
	manual, err := os.ReadFile("../../docs/failpoints.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range Points() {
		if !bytes.Contains(manual, []byte("| `"+p.Name+"`")) || !bytes.Contains(manual, []byte(p.Moment[1:])) {
			t.Errorf("it lacks %s", p.Name)
		}
	}
}
