package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
	"github.com/joshdk/go-junit"
)

// rows gives each checkpoint as "step/name verdict figure;".
func rows(result reports.Result) string {
	var all strings.Builder
	for _, c := range result.Checkpoints {
		fmt.Fprintf(&all, "%s/%s %s", c.Step, c.Name, c.Verdict)
		if c.Seconds != nil {
			fmt.Fprint(&all, " ", *c.Seconds)
		} else if c.Count != nil {
			fmt.Fprint(&all, " ", *c.Count)
		}
		all.WriteString(";\n")
	}
	return all.String()
}

func TestCheckpointsAndVerdicts(t *testing.T) {
	t.Parallel()
	healthy := drill(killLeader(5*second), killController(2*second))
	missed := drill(portDrop(), killController(2*second))
	controller := func(kind string, lasts time.Duration, events ...history.Event) drillScript {
		return drill(killController(0).with(func(a *stepScript) { a.Kind, a.lasts, a.events = kind, lasts, events }))
	}
	namedPortDrop := func(a *stepScript) { a.Name = "port-drop" }
	gone := controllerEvent(50*ms, history.None, 0)
	starved := func(r *drillScript) { r.doubt = "the machine was starved: the harness did not run for 3s" }
	paused := func(at time.Duration) func(*stepScript) {
		return func(a *stepScript) { a.events = append(a.events, history.Event{Time: at, Paused: second}) }
	}
	unclean := func(r *drillScript) {
		r.Cleanup, r.Drill.CleanupProof = history.CleanupUnverified, []string{
			"On kafka-0, run: nft delete table inet ackproof",
		}
	}
	for name, c := range map[string]struct {
		drill   drillScript
		code    int
		phrases []string
	}{
		"all met": {healthy, 0, []string{
			"kill-leader/partition-unavailable pass 5;", "kill-controller/controller-switch pass 2;",
			"all/no-loss pass 0;", "all/no-duplicates pass 0;",
			"not: kill-leader/controller-switch", "not: until healed", "under 10 s 5.00 s 0.21 s pass", "not: fifth",
			"not: Not measured",
		}},
		"port drop": {missed, 3, []string{
			"port-drop/partition-unavailable over-budget 20.7;", "it kept its heartbeat", "Nothing failed over",
			"Nothing in Kafka's settings", "health check from outside", "OVER-BUDGET 1 run over budget",
		}},
		"a kill named as a port drop": {drill(killLeader(12 * second).with(namedPortDrop)), 3, []string{
			"broker.session.timeout.ms=9000", "request time-out (30.0 s)",
			"Set broker.session.timeout.ms=6000 on the controllers and request.timeout.ms=2000", "not: health check",
		}},
		"at the budget": {drill(killLeader(10 * second)), 3, []string{"over-budget 10;"}},
		"just under": {
			drill(killLeader(9999 * ms)), 0,
			[]string{"pass 9.999;", "9.99 s", "within a fifth", "broker.session.timeout.ms=6000"},
		},
		"an outage that began before the fault": {
			drill(killLeader(11 * second).with(func(a *stepScript) { a.early = 2 * second })), 3,
			[]string{"over-budget 11;"},
		},
		"the fourth longest outage": {
			drill(portDrop(), portDrop().with(func(a *stepScript) { a.Name = "b" }),
				portDrop().with(func(a *stepScript) { a.Name = "c" }), killLeader(11*second)), 3,
			[]string{"session times out"},
		},
		"existing cluster": {drill(killLeader(12 * second)).with(existing), 3, []string{
			"The leader, kafka-0, went down", "was not read and is 9000 by default",
			"(Kafka 4.1 (guessed), existing cluster)", "not: lab's",
		}},
		"ZooKeeper's controller is the leader": {
			drill(killLeader(19*second).with(func(a *stepScript) {
				a.events = append([]history.Event{gone, controllerEvent(18*second, 1, 18*second)}, a.events...)
			})).with(existing, onZooKeeper), 3,
			[]string{
				"kill-leader/controller-switch over-budget 18;", "Set zookeeper.session.timeout.ms=6000",
				"not: broker.session", "not: quorum.fetch",
			},
		},
		"a port drop hides ZooKeeper's controller": {
			drill(portDrop().with(func(a *stepScript) {
				a.events = []history.Event{gone, controllerEvent(20100*ms, 0, 20*second)}
			})).with(existing, onZooKeeper), 3,
			[]string{
				"all/controller-switch not-measured;", "not: port-drop/controller-switch", "it kept its heartbeat",
				"health check",
			},
		},
		"slow controller": {
			drill(killController(3 * second)), 3, []string{
				"controller-switch over-budget 3;", "controller.quorum.fetch.timeout.ms=1000",
				"controller.quorum.election.timeout.ms=500",
			},
		},
		"a slow graceful stop": {
			controller("stop", 20*second, controllerEvent(6*second, 101, 300*ms)), 0,
			[]string{"controller-switch pass 0.3;"},
		},
		"a slow graceful bounce": {
			drill(killController(0).with(func(a *stepScript) {
				a.Kind, a.events = "bounce", []history.Event{controllerEvent(6*second, 101, 300*ms)}
				a.effects = append(a.effects, history.StopsGracefully)
			})), 0,
			[]string{"controller-switch pass 0.3;"},
		},
		"a kill ignores the gap": {
			controller("kill", 20*second, controllerEvent(6*second, 101, 300*ms)), 3,
			[]string{"controller-switch over-budget 6;"},
		},
		"a slow operator": {
			controller("kill", 20*second, controllerEvent(15*second, 101, 2*second)).with(manual), 0,
			[]string{"controller-switch pass 2;", "faults by hand"},
		},
		"no successor": {
			controller("kill", 20*second, gone, controllerEvent(24*second, 100, 24*second)), 3,
			[]string{"controller-switch over-budget 24;", "No other controller took over"},
		},
		"no controller ever": {
			controller("kill", 20*second, gone, controllerEvent(second, 100, 0),
				controllerEvent(2*second, history.None, 0)), 3,
			[]string{"controller-switch over-budget 40;", "longer still"},
		},
		"back before a successor": {
			controller("kill", second, gone, controllerEvent(2*second, 100, 2*second)), 4,
			[]string{"controller-switch not-measured;"},
		},
		"the wrong controller": {
			drill(killController(second).with(func(a *stepScript) { a.node = 102 })), 4,
			[]string{"controller-switch not-measured;", "not seen to hit"},
		},
		"controller step left out": {drill(killLeader(5*second), killController(0).with(leftOut)), 0, []string{
			"kill-controller/controller-switch not-measured;", "not: kill-controller/partition-unavailable",
			"1 run passed (Kafka 4.4.0, docker runtime). Not measured: controller-switch in step kill-controller. " +
				"Skipped steps: kill-controller (it needs --allow-kill).",
		}},
		"every step left out": {drill(portDrop().with(leftOut)), 4, []string{"ran no step"}},
		"unproven": {
			drill(killController(second).with(func(a *stepScript) { a.unproven = true })), 4,
			[]string{"partition-unavailable not-measured;", "controller-switch not-measured;"},
		},
		"never reached": {
			drill(portDrop(), killController(0).with(func(a *stepScript) { a.unreached = true })), 4,
			[]string{"over-budget 20.7;", "controller-switch not-measured;", "never reached"},
		},
		"starved": {
			missed.with(starved), 4, []string{
				"not: over-budget", "20.70 s that it measured cannot be relied on", "controller-switch not-measured;",
				"all/no-loss pass",
			},
		},
		"a pause in a miss": {
			drill(killController(3500 * ms).with(paused(2 * second))), 4,
			[]string{"controller-switch not-measured;", "did not run for 1.0 s"},
		},
		"a miss past a pause": {drill(portDrop().with(paused(2 * second))), 3, []string{"over-budget 20.7;"}},
		"a pause before it": {
			drill(killController(3500 * ms).with(paused(-second))), 3, []string{"controller-switch over-budget 3.5;"},
		},
		"idle clients": {
			drill(portDrop()).with(func(r *drillScript) { r.idle = true }), 4,
			[]string{"partition-unavailable not-measured;", "no write waiting"},
		},
		"clients that stop": {
			drill(killLeader(2 * second)).with(func(r *drillScript) { r.stopsAt = 12 * second }), 4,
			[]string{"partition-unavailable not-measured;"},
		},
		"a fault cut short": {
			drill(portDrop().with(func(a *stepScript) { a.lasts, a.outage = 4*second, 4300*ms })), 4,
			[]string{"partition-unavailable not-measured;", "ended after 4.0 s of its 20s"},
		},
		"a short hold": {
			drill(portDrop().with(func(a *stepScript) { a.Hold, a.lasts, a.outage = 4*second, 4*second, 4300*ms })), 4,
			[]string{
				"partition-unavailable not-measured;", "did not recover until healed", "longer than the budget",
				"health check",
			},
		},
		"loss": {
			missed.with(refusedMidway, func(r *drillScript) { r.lose = 7 }), 1,
			[]string{"all/no-loss fail 7;", "all/no-duplicates pass 0;", "billing-0"},
		},
		"allowed duplicates": {
			healthy.with(func(r *drillScript) {
				r.repeat, r.Allow = 3, []string{"duplicate"}
			}), 1, []string{"all/no-duplicates fail 3;"},
		},
		"unread": {
			healthy.with(func(r *drillScript) { r.unread = true }), 4,
			[]string{"all/no-loss not-measured;", "all/no-duplicates not-measured;"},
		},
		"unread with duplicate": {
			healthy.with(func(r *drillScript) { r.unread, r.repeat = true, 1 }), 1,
			[]string{"all/no-loss not-measured;", "all/no-duplicates fail 1;"},
		},
		"refused midway": {
			drill(portDrop(), killLeader(0).with(func(a *stepScript) { a.unreached = true })).with(refusedMidway), 5,
			[]string{"REFUSED", "billing-0", "audit-3", "over-budget 20.7;"},
		},
		"refused at once": {
			healthy.with(existing, refusedAtOnce), 5, []string{
				"REFUSED 1 run refused", "nothing was touched", "billing-0", "audit-3", "not: pass", "not: Nothing ran",
			},
		},
		"skipped": {
			healthy.with(func(r *drillScript) { r.Skipped = "it needs root" }), 4, []string{"SKIPPED", "not: pass"},
		},
		"unclean lab": {missed.with(unclean), 6, []string{"ackproof clean"}},
		"unclean cluster": {
			missed.with(existing, refusedMidway, unclean), 6,
			[]string{"nft delete table inet ackproof", "not: ackproof clean"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := resultOf(t, c.drill)
			wantText(t, rows(result)+printed(result), c.phrases...)
			if result.ExitCode() != c.code {
				t.Errorf("exit code %d, want %d:\n%s", result.ExitCode(), c.code, printed(result))
			}
			suite := ingest(t, result)
			if red := suite.Totals.Failed+suite.Totals.Error > 0; red != (c.code != 0) {
				t.Errorf("JUnit has %+v", suite.Totals)
			}
			for i, checkpoint := range result.Checkpoints {
				test := suite.Tests[i+1]
				if test.Name != checkpoint.Step+"/"+checkpoint.Name ||
					(test.Status == junit.StatusPassed) != (checkpoint.Verdict == "pass") {
					t.Errorf("%+v is the case %s, %s", checkpoint, test.Name, test.Status)
				}
			}
		})
	}
}

func TestEveryReportShowsAMissAndARefusal(t *testing.T) {
	result := resultOf(t, drill(portDrop(), killController(0).with(leftOut)).with(existing, refusedMidway))
	for _, file := range []string{"summary.md", "report.html", "junit.xml", "result.json", "evidence.html"} {
		wantText(t, read(t, saved(t, result, file)), "refused", "over-budget", "not-measured",
			"did not recover until healed", "kept its heartbeat", "health check", "audit-3 would fall",
			"it needs --allow-kill", "not: the lab", "not: Lab settings", "not: throwaway")
	}
	wantText(t, read(t, saved(t, result, "result.json")),
		`"checkpoints": [ { "name": "partition-unavailable", "step": "port-drop", "verdict": "over-budget", `+
			`"seconds": 20.7, "budget_seconds": 10, "resolution_seconds": 0.21,`)
}

func TestMergedDrills(t *testing.T) {
	repeat := func(n int) func(*drillScript) {
		return func(r *drillScript) { r.Name, r.Plan = fmt.Sprint("drill-", n), &history.Plan{RepeatOf: "drill"} }
	}
	passed, missed := drill(killLeader(5*second)).with(repeat(1)), drill(portDrop()).with(repeat(2))
	doubted, refused := passed.with(repeat(3), func(r *drillScript) { r.unread = true }),
		passed.with(repeat(4), refusedAtOnce)
	for code, drills := range map[int][]drillScript{
		3: {passed, missed}, 4: {passed, missed, doubted}, 5: {passed, missed, doubted, refused},
	} {
		if result := resultOf(t, drills...); result.ExitCode() != code || result.Checkpoints[0].Run != "drill-1" {
			t.Errorf("exit code %d, want %d; %+v", result.ExitCode(), code, result.Checkpoints[0])
		}
	}
	wantText(t, printed(resultOf(t, passed, missed, doubted, refused)),
		"skipped over budget refused anomalies drill 1 of 4 0 1 0 1 1",
		"1 refused, 1 inconclusive, 1 over budget, 1 passed", "billing-0")
}

func TestTrendComparesOnlyLikeDrills(t *testing.T) {
	month := func(n int, r drillScript, changes ...func(*drillScript)) reports.Result {
		return resultOf(t, r.with(existing).with(changes...).with(func(r *drillScript) {
			r.Started, r.Drill.Ticket = midnight.AddDate(0, n-1, 0), fmt.Sprint(n)
		}))
	}
	shorter := portDrop().with(func(a *stepScript) { a.Hold, a.lasts, a.outage = 15*second, 15*second, 15500*ms })
	trend := trendOf(t,
		month(1, drill(killLeader(7*second), portDrop())),
		month(2, drill(killLeader(2*second), portDrop()), func(r *drillScript) { r.Drill.ClusterID = "prod-2" }),
		month(3, drill(killLeader(3*second), portDrop()), manual),
		month(4, drill(killLeader(11*second), shorter), func(r *drillScript) { r.Kafka = "4.2" }),
		month(5, drill(killLeader(second), shorter), refusedAtOnce),
	)
	var screen strings.Builder
	trend.Print(&screen)
	wantText(t, screen.String(),
		"On cluster prod-1 (existing), the drill of 2030-04-01 00:00 against that of 2030-01-01 00:00",
		"kill-leader partition-unavailable 7.00 s pass 11.00 s over-budget +4.00 s",
		"did not recover until healed (20.70 s) over-budget", "not compared", "hold 20 s, then 15 s",
		"controller-switch not-measured not-measured -", "Kafka from 4.1 (guessed) to 4.2",
		"On cluster prod-2 (existing), the drill of 2030-02-01 00:00 has no earlier one",
		"On cluster prod-1 (manual), the drill of 2030-03-01 00:00 has no earlier one",
	)
}
