package reports_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

const (
	openEverything = `Promise.all([...document.querySelectorAll("details:not([open])")].map((d) =>
		new Promise((done) => { d.addEventListener("toggle", done); d.open = true; })))`
	timelineWords = `[...document.querySelectorAll(".timeline svg text")].map((t) => t.textContent).join("|")`
)

func TestTheReportInABrowser(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	show := func(name string, result reports.Result, check func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			browser.t = t
			browser.open(saved(t, result, "report.html"))
			check(t)
			if problems := browser.problems(); len(problems) > 0 {
				t.Errorf("%q", problems)
			}
		})
	}
	realLoss := reports.Merge(load(t, realRuns+"/acks1-isolated-leader"))

	show("draws a real loss", realLoss, func(t *testing.T) {
		wantText(t, browser.eval(timelineWords), "cut broker-1 off from", "leader, epoch 0", "leader, epoch 1",
			"deposed", "active controller",
			"2,161 lost from acks1-isolated-leader-0", "writes / s", "latency", "consumer lag")
		for _, shape := range []string{"area.as-acked", "curve.as-p99", "area.as-lag", "band"} {
			wantText(t, browser.eval(`document.querySelector(".timeline .`+shape+`").getBBox().width > 100`), "true")
		}
	})
	show("zooms and points", realLoss, func(t *testing.T) {
		whole := browser.eval(timelineWords)
		y := browser.eval(`(() => { const svg = document.querySelector(".timeline svg"); svg.scrollIntoView(); ` +
			`return svg.getBoundingClientRect().top + 60; })()`)
		browser.mouse("mousePressed", 500, y)
		browser.mouse("mouseMoved", 600, y)
		wantText(t, browser.eval(`document.querySelector(".tip").innerText`), "broker-1: leader, epoch 0", "acked")
		browser.mouse("mouseReleased", 600, y)
		wantText(t, browser.eval(timelineWords), "leader, epoch 0", "not: leader, epoch 1")
		browser.eval(`document.querySelector("[title=Reset]").click()`)
		wantText(t, browser.eval(timelineWords), whole)
	})
	show("shows Porcupine's drawing", realLoss, func(t *testing.T) {
		browser.eval(`new Promise((done) => { const d = document.querySelector(".drawing"); ` +
			`d.addEventListener("load", done, true); d.open = true; })`)
		wantText(t, browser.eval(`(() => {
			const widths = (name) => [...frames[0].document.querySelectorAll("#canvas ." + name)]
				.map((shape) => shape.getBBox().width);
			const labels = widths("history-text"), boxes = widths("history-rect");
			return boxes.length > 1 &&
boxes.every((box, i) => box >= labels[i]) ? "every label fits" : boxes + " for " + labels;
		})()`), "every label fits")
	})
	unreachable := named("a").with(func(s *script) {
		s.more = func(r *history.Recorder) {
			r.Event(history.Event{Time: 10000 * ms, Node: &history.NodeState{ID: 2, Status: history.Unreachable}})
			r.Event(history.Event{Time: 20000 * ms, Node: &history.NodeState{ID: 2, Status: history.Reachable}})
		}
	})
	show("tells a node that is down from one that does not answer", merged(t, unreachable), func(t *testing.T) {
		wantText(t, browser.eval(timelineWords), "broker-1|leader, epoch 0|down|", "|leader, not answering, epoch 1|")
	})
	show("shows markup as text", merged(t, withUserText(markup)), func(t *testing.T) {
		browser.eval(openEverything)
		if name := browser.eval(`document.querySelector(".name").textContent`); name != markup {
			t.Errorf("the name reads %q", name)
		}
		wantText(t, browser.eval(timelineWords), "</script><img")
		wantText(t, browser.eval(`document.querySelectorAll("img, #injected").length`), "0")
	})
	suite := reports.Merge(load(t, realRuns, saveAll(t, named("a").with(planned("a", "missing")),
		named("b").with(losing), named("c").with(skipped), cell("0", 1, 30))))
	show("draws a suite's runs as they open", suite, func(t *testing.T) {
		wantText(t, browser.eval(`[...document.querySelectorAll(".run[open] .name")].map((n) => n.textContent)+"."`),
			"b.", "not: ,")
		browser.eval(openEverything)
		wantText(t, browser.eval(`document.querySelectorAll(".timeline svg").length`), "6")
		wantText(t, browser.eval(`[...document.querySelectorAll(".timeline svg")].some((svg) => `+
			`/NaN|Infinity|undefined/.test(svg.innerHTML))`), "false")
	})

	t.Run("notices requests and exceptions", func(t *testing.T) {
		browser.t = t
		path := saved(t, realLoss, "report.html")
		must(t, os.WriteFile(path, []byte(`<img src="absent.png"><script>undefinedName()</script>`), 0o600))
		browser.open(path)
		wantText(t, strings.Join(browser.problems(), "\n"), "a request for file:", "undefinedName is not defined")
	})
}
