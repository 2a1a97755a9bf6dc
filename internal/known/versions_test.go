package known

import (
	"testing"

	"github.com/ackproof/ackproof/history"
)

func TestADefectIsKnownOnlyInTheReleasesThatHaveIt(t *testing.T) {
	for version, want := range map[string]bool{
		"3.9.0": true, "4.4.1": true, "7.9.1-ccs": true,
		"3.8.1": false, "4.5.0": false, "7.8.0-ccs": false, "7.9.1-ce": false, "": false,
	} {
		if got := hasDefect(&history.Run{Kafka: version}, ForgottenPartition); got != want {
			t.Errorf("%q: got %t", version, got)
		}
	}
}
