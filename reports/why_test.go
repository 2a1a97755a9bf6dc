package reports_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

func TestResultJSONGivesEachReasonItsCode(t *testing.T) {
	plan := &history.Plan{Entries: []string{"loses", "unproven", "skipped", "absent"}, Strict: true}
	planned := func(s *script) { s.Plan = plan }
	result := merged(t,
		named("loses").with(losing).with(planned).with(func(s *script) { s.Cleanup = history.CleanupUnverified }),
		named("unproven").with(unproven).with(planned),
		named("skipped").with(skipped).with(planned),
	)
	var got reports.Result
	must(t, json.Unmarshal([]byte(read(t, saved(t, result, "result.json"))), &got))
	check := func(name string, sentences []string, why []reason.Reason, codes ...reason.Code) {
		if !slices.Equal(sentences, reason.Texts(why)) {
			t.Errorf("%s has the reasons %q beside %+v", name, sentences, why)
		}
		for _, code := range codes {
			if !reason.Has(why, code) {
				t.Errorf("%s lacks %s in %+v", name, code, why)
			}
		}
	}
	check("the job", got.Reasons, got.Why, reason.RunMissing, reason.SkippedStrict, reason.CleanupUnverified)
	for i, code := range []reason.Code{reason.Anomaly, reason.FaultNotProven, reason.CannotRunHere, reason.RunMissing} {
		e := got.Scenarios[i]
		check(e.Name, e.Reasons, e.Why, code)
	}
}

func TestRewordingAReasonChangesNoFinding(t *testing.T) {
	result := merged(t, named("a").with(losing), named("b").with(func(s *script) { s.unread = true }))
	for i := range result.Scenarios {
		e := &result.Scenarios[i]
		e.NotChecked = nil
		for j := range e.Why {
			e.Why[j].Text = "Reworded " + string(e.Why[j].Code) + "."
		}
		e.Reasons = reason.Texts(e.Why)
	}
	wantText(t, printed(result), "not: Reworded anomaly", "Reworded final-read-incomplete")
}
