package reports_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func TestEvidenceHasWhatAnAuditorAsksFor(t *testing.T) {
	result, out := saveDrills(t, drill(killLeader(8600*ms), portDrop(), killController(2*second),
		step("isolate", "isolate", 0).with(leftOut)).with(existing, func(r *drillScript) {
		r.Given = []history.Setting{
			{
				Key: "max.block.ms", File: "producer.properties", Line: 3, Status: history.Unsupported,
				Why: "the client has no such setting",
			},
			{Key: "ssl.key.password", Value: "hunter2", File: "producer.properties", Line: 4, Status: history.Replaced},
		}
		r.Workload.Settings["sasl.jaas.config"] = "hunter2"
	}))
	must(t, reports.Save(out, result))
	page := read(t, filepath.Join(out, "evidence.html"))
	wantText(t, page, "not: <script", "not: hunter2", "size: A4")
	wantText(t, regexp.MustCompile(`<[^>]+>`).ReplaceAllString(page, " "),
		"Operator Ada", "Ticket OPS-7", "Started (UTC) 2030-01-01 00:00:00", "Ended (UTC) 2030-01-01 00:02:45",
		"Cluster ID prod-1", "Kafka 4.1 (guessed)", "ackproof 1.0.0",
		"Data lost (RPO) None.",
		"Recovery time (RTO) Not established. In step port-drop, a partition did not recover until healed",
		"needed no help took 8.60 s, in step kill-leader",
		"port-drop partition-unavailable under 10 s did not recover until healed (20.70 s) 0.21 s over-budget",
		"port-drop 2030-01-01 00:00:45 2030-01-01 00:01:05", "Proven: it was seen to hold",
		"Skipped: it needs --allow-kill", "Verified. No rule of ours is left.",
		"kafka-0 0 broker", "franz-go", "request-timeout=30s", "max.block.ms producer.properties:3 unsupported",
		"Other topics", "Reviewed by",
		fmt.Sprintf("result.json %x", sha256.Sum256([]byte(read(t, filepath.Join(out, "result.json"))))),
	)
	for want, change := range map[string]func(*drillScript){
		"7 of 448 acknowledged writes could not be read back. " +
			"They were acknowledged within a period of 0.60 s.": func(r *drillScript) { r.lose = 7 },
		"<dd>Not measured. The final read": func(r *drillScript) { r.unread = true },
		"nothing to undo":                  refusedAtOnce,
	} {
		wantText(t, read(t, saved(t, resultOf(t, drill(portDrop()).with(change)), "evidence.html")), want,
			"not: <dd>None.")
	}
}

func TestChecksumsCoverEveryFileWhereverTheReportsGo(t *testing.T) {
	result, out := saveDrills(t, drill(portDrop()))
	for _, dir := range []string{out, t.TempDir(), filepath.Join(out, "drill-0")} {
		must(t, reports.Save(dir, result))
		must(t, reports.Save(dir, result)) // The first reports must not be taken for the run's files.
		var names []string
		for line := range strings.Lines(read(t, filepath.Join(dir, "SHA256SUMS"))) {
			sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
			names = append(names, filepath.Base(name))
			if sum != fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, filepath.Join(dir, name))))) {
				t.Errorf("the checksum of %s in %s is wrong", name, dir)
			}
		}
		if got := strings.Join(names,
			" "); got != "evidence.html result.json report.html junit.xml summary.md events.jsonl ops.bin "+
			"run.json scenario.yaml" {
			t.Errorf("%s covers %s", dir, got)
		}
	}
	if _, err := os.Stat(saved(t, merged(t, named("a")), "evidence.html")); err == nil {
		t.Error("a job without a drill has evidence")
	}
}

func TestADrillsUserTextIsEscaped(t *testing.T) {
	result := resultOf(t, drill(portDrop().with(func(a *stepScript) { a.Name = markupAndControls }),
		killController(0).with(func(a *stepScript) {
			a.Skipped = markupAndControls
		})).with(existing, func(r *drillScript) {
		r.Drill.Operator, r.Drill.Ticket, r.Drill.ClusterID, r.proofSuffix, r.Nodes[0].Name = markupAndControls,
			markupAndControls, markupAndControls, markupAndControls, markup[:30]
		r.Drill.Refused, r.Drill.CleanupProof, r.Cleanup = []string{markupAndControls}, []string{markupAndControls},
			history.CleanupUnverified
	}))
	var trend strings.Builder
	trendOf(t, result).Print(&trend)
	outputs := map[string]string{"screen": printed(result), "trend": trend.String()}
	for _, file := range []string{"evidence.html", "summary.md", "junit.xml"} {
		outputs[file] = read(t, saved(t, result, file))
	}
	for name, text := range outputs {
		if found := controlCharacter.FindString(text); found != "" || strings.Contains(text, "\n# ") {
			t.Errorf("the %s has %q", name, found)
		}
	}
	wantText(t, outputs["evidence.html"]+outputs["junit.xml"]+read(t, saved(t, result, "report.html")), "not: <img",
		"&lt;img id=injected")
	wantText(t, markdownEscape.ReplaceAllString(outputs["summary.md"], ""), "not: <", "not: [", "not: `", "not: *c")
}
