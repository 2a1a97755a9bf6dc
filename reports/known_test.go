package reports_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

// judgeKnownDefect judges a real run that lost a write to a skipped marker, as if its scenario had not expected that.
func judgeKnownDefect(t *testing.T, allowKnown bool) reports.Result {
	t.Helper()
	h, err := history.Open(realRuns + "/defects/skipped-marker")
	must(t, err)
	h.Run.Expect, h.Run.Plan, h.Run.AllowKnown = nil, nil, allowKnown
	entry, err := reports.Judge(t.Context(), h)
	must(t, err)
	must(t, h.Close())
	return reports.Merge([]reports.Entry{entry})
}

func TestEveryReportSaysThatAKnownDefectWasAllowed(t *testing.T) {
	result, out := judgeKnownDefect(t, true), t.TempDir()
	if result.ExitCode() != 0 {
		t.Errorf("the exit code is %d: %v", result.ExitCode(), result.Scenarios[0].Reasons)
	}
	must(t, reports.Save(out, result))
	for file, want := range map[string]string{
		"result.json": `"known": [`, "summary.md": "was met and allowed",
		"junit.xml": "was met and allowed", "report.html": "was met and allowed",
	} {
		content, err := os.ReadFile(filepath.Join(out, file))
		must(t, err)
		if !strings.Contains(string(content), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}
	var screen strings.Builder
	result.Explored(reports.Exploration{}).Print(&screen, false)
	if !strings.Contains(screen.String(), "allowed by --allow-known") {
		t.Errorf("a search does not mention the defect:\n%s", &screen)
	}
}

func TestAKnownDefectFailsWithoutTheFlag(t *testing.T) {
	result := judgeKnownDefect(t, false)
	if e := result.Scenarios[0]; result.ExitCode() != 1 || strings.Join(e.Known, " ") != "skipped-marker" {
		t.Errorf("got exit code %d and the defects %v", result.ExitCode(), e.Known)
	}
}

func TestAFailureStandsIfKnownDefectsCannotBeChecked(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	result := judgeKnownDefect(t, true)
	if e := result.Scenarios[0]; result.ExitCode() != 1 ||
		!strings.Contains(strings.Join(e.NotChecked, " "), "known defects") {
		t.Errorf("got exit code %d, and not checked: %v", result.ExitCode(), e.NotChecked)
	}
}
