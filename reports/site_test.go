package reports_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/reports"
)

// savedSiteDrill is a real lab's run without its logs. The mirror's link was cut for 2 s before the primary was lost.
func savedSiteDrill(t *testing.T) reports.Result {
	t.Helper()
	result, err := reports.Rebuild(t.Context(), "testdata/site-drill")
	must(t, err)
	return result
}

func TestASavedSiteDrillOpensWithItsFigures(t *testing.T) {
	got := savedSiteDrill(t).Scenarios[0]
	point := got.Checkpoints[0]
	if got.Verdict != checker.Pass || point.Name != "recovery-point" || *point.Seconds < 1.9 || *point.Seconds > 2.1 {
		t.Errorf("got %s, with %+v", got.Verdict, point)
	}
	if got.Outage != nil || len(got.Drill.Stranded) != 1 {
		t.Errorf("got the outage %v, and the stranded records %+v", got.Outage, got.Drill.Stranded)
	}
}

func TestTrendListsTheWorstRecoveryPointOfEachMonth(t *testing.T) {
	drill := func(month time.Month, day int, seconds float64) reports.Result {
		result := savedSiteDrill(t)
		result.Scenarios[0].Started = time.Date(2027, month, day, 9, 0, 0, 0, time.UTC)
		result.Scenarios[0].Checkpoints[0].Seconds = &seconds
		return result
	}
	var printed bytes.Buffer
	trendOf(t, drill(time.January, 4, 7), drill(time.January, 31, 3), drill(time.February, 1, 5)).Print(&printed)
	for _, row := range []string{"2027-01 2 pass 7.00 s", "2027-02 1 pass 5.00 s"} {
		if !strings.Contains(strings.Join(strings.Fields(printed.String()), " "), row) {
			t.Errorf("no %q in:\n%s", row, &printed)
		}
	}
}
