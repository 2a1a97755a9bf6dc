package workloads

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/reconcile"
)

// Application is a workload that is the user's own application. Its connections pass through the lab's forwarder,
// where they are recorded. The embedded Workload holds ackproof's own clients, which feed and read its topics.
type Application struct {
	*Workload
	*app.Process
	progress *app.Progress
	capture  *capture.Capture
	spool    *capture.Spool
	// loginDir holds the files with which the application may log in.
	loginDir string
	// disconnect closes the application's connections.
	disconnect func()

	// acceptedUntil is zero unless the application had the time to deliver what it had accepted by then.
	acceptedUntil time.Duration
	// reconciled stops all clients, and works out what they did. It does so once.
	reconciled func() (*reconcile.Run, error)
	readToEnd  bool
	closeOnce  sync.Once
	described  history.Workload
}

// StartApplication starts Spec.Application. The cluster must be served on 127.0.0.1.
func StartApplication(ctx context.Context, spec Spec, env Env) (*Application, error) {
	supervisor, err := host.Self(ctx)
	if err != nil {
		return nil, err
	}
	loginDir, login, err := writeLogin(env)
	if err != nil {
		return nil, err
	}
	spool, err := capture.NewSpool()
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(loginDir))
	}
	w := newWorkload(spec, appendPattern(), producerClient{describe: describeApplication}, env)
	a := &Application{Workload: w, spool: spool, progress: app.NewProgress(spec.Application, w.topic(), w.now)}
	a.loginDir, a.described = loginDir, w.Describe()
	a.reconciled = sync.OnceValues(a.reconcile)
	a.capture = capture.New(capture.Config{
		Topics: a.idSources(), InputTopic: w.topic(), Now: w.now, Observe: a.observe,
	})
	a.Process = app.NewProcess(spec.Application, app.Env{
		Supervisor: supervisor, Bootstrap: env.Connection.Loopback, Topic: w.topic(), Login: login,
		Now: w.now, Observe: a.observe, OnExit: w.counters.fail,
		Log: func(at time.Duration, line string) { env.Recorder.Log(history.ApplicationLog, at, line) },
	})
	a.disconnect = env.Connection.Reroute(a.dialForApplication)
	if err := a.Start(); err != nil {
		a.Close()
		return nil, err
	}
	a.startOwnClients()
	return a, nil
}

// writeLogin gives a secured lab's credentials to the application, which need not use them. dir may be empty.
func writeLogin(env Env) (dir string, variables []string, err error) {
	if !env.Connection.Security.Secured() {
		return "", []string{"ACKPROOF_SECURITY_PROTOCOL=PLAINTEXT"}, nil
	}
	if dir, err = os.MkdirTemp("", "ackproof-login-"); err != nil {
		return "", nil, err
	}
	if variables, err = env.Connection.ProgramEnvironment(dir); err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	return dir, variables, nil
}

func describeApplication(w *Workload, described *history.Workload) {
	// Its settings are known only once it has run, and its records may have any size and any keys.
	*described = history.Workload{
		Kind:        app.Kind,
		Client:      filepath.Base(w.spec.Application.Command[0]),
		Application: new(w.spec.Application.Describe()),
	}
}

// idSources says what names the records of each topic. A fed record has its number as its key.
func (a *Application) idSources() map[string]capture.IDSource {
	sources := map[string]capture.IDSource{}
	for _, topic := range a.env.Topics {
		sources[topic.Name] = a.spec.Application.IDSource()
	}
	if a.spec.Application.Feed != "" {
		sources[a.topic()] = capture.ByKey
	}
	return sources
}

func (a *Application) dialForApplication(ctx context.Context, broker int32, address string) (net.Conn, error) {
	conn, err := a.env.Connection.Dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return a.capture.Wrap(conn, broker, false), nil
}

func (a *Application) observe(o capture.Observation) {
	a.progress.Observe(o)
	switch {
	case o.Produce != nil:
		a.counters.addBatch(o.Produce)
		if o.Produce.Error != "" && !a.progress.IsHarness(o.Produce.Connection) {
			a.recordFailedAttempt(o.Produce.Broker, o.Produce.Error)
		}
	case o.Fetch != nil:
		o.Fetch.IDs = nil // The digests are enough to tell which write a read found.
		if last := len(o.Fetch.Offsets) - 1; last >= 0 {
			a.counters.addPolled(o.Fetch.Partition, o.Fetch.Offsets[last]+1)
		}
	}
	a.spool.Add(o)
}

// Counts counts attempts, since it is not yet known which of them are retries.
func (a *Application) Counts() Counts {
	counts := a.Workload.Counts()
	counts.Processed = a.progress.Seen().Processed
	return counts
}

// GroupName is the application's first consumer group, or empty if it has shown none.
func (a *Application) GroupName() string { return a.progress.Seen().Group }

// TransactionalID is that of the application's first transactional producer, or empty if it has shown none.
func (a *Application) TransactionalID() string { return a.progress.Seen().TransactionalID }

// Requests counts the requests that the application has made.
func (a *Application) Requests() int64 { return a.capture.Requests() }

// Status says how far the application has come, and quotes the end of its output.
func (a *Application) Status() string {
	status := a.progress.Describe()
	if a.Requests() == 0 {
		status = "the application never connected; pass it {bootstrap}, or use --port"
	}
	return status + "; " + a.OutputEnding()
}

// Drain stops feeding, gives the application the time to deliver what it owes, and then stops it.
// Without that time, a record that our own SIGTERM cut off would be called dropped or unprocessed.
func (a *Application) Drain(ctx context.Context) error {
	a.producers.stop(ctx)
	until := a.progress.StopAccepting()
	unfinished := func() error { return a.progress.Unfinished(a.capture.WaitsSince(until)) }
	err := unfinished()
	for err != nil && a.Counts().Failure == nil && clock.Sleep(ctx, retryBackoff/2) {
		err = unfinished()
	}
	if err == nil {
		a.acceptedUntil = until
	} else {
		err = fmt.Errorf("the application did not finish: %w", err)
	}
	a.Stop(ctx)
	return errors.Join(err, a.Workload.Drain(ctx))
}

func (a *Application) reconcile() (*reconcile.Run, error) {
	_, _ = a.Kill() // It has usually been stopped already.
	a.disconnect()
	a.Workload.Close()
	return reconcile.Load(reconcile.Config{
		Application:   a.spec.Application.Describe(),
		InputTopic:    a.topic(),
		FedID:         a.spec.Application.FedNames().Number,
		AcceptedUntil: a.acceptedUntil,
		NextClientID:  a.nextID,
		Now:           a.now,
	}, a.spool.Scan)
}

// FinalRead is that of a Workload, with each record known by its content.
func (a *Application) FinalRead(
	ctx context.Context, partitions []history.Partition, timeout time.Duration,
) (map[history.Partition]int64, error) {
	run, err := a.reconciled()
	if err == nil {
		err = run.Unreadable()
	}
	if err != nil {
		return nil, err
	}
	a.spec.TransactionTimeout = max(a.spec.TransactionTimeout, a.progress.Seen().TransactionTimeout)
	a.described.TransactionDeadline = a.transactionDeadline()
	sources := a.idSources()
	a.valueOf = func(p history.Partition, record *kgo.Record) (int64, bool) {
		if value, ours := valueOf(record.Value, false); ours && value&sentinelBit != 0 {
			return value, true
		}
		return run.FinalValue(p, record.Offset, sources[p.Topic].Identify(record).Digests[0]), true
	}
	var groups []*group
	for _, name := range run.Groups() {
		groups = append(groups, a.newGroup(name))
	}
	sentinels, err := a.finalRead(ctx, partitions, timeout, groups)
	a.readToEnd = err == nil
	return sentinels, err
}

// Close kills the application, and records its history.
func (a *Application) Close() {
	a.closeOnce.Do(func() {
		run, err := a.reconciled()
		if err == nil {
			err = run.Save(a.env.Recorder, a.readToEnd, &a.described)
		}
		if err := errors.Join(err, a.spool.Close(), os.RemoveAll(a.loginDir)); err != nil {
			a.env.Recorder.Event(history.Event{Time: a.now(), Code: reason.WorkloadDidNotFinish, Doubt: err.Error()})
			_ = a.markUnrecorded(err)
		}
	})
}

// Describe returns the workload as the history keeps it. The clients' settings are in it once it is closed.
func (a *Application) Describe() history.Workload { return a.described }
