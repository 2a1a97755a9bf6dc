package main

import "io"

// queuedWriter writes in the background. A terminal that is stopped with Ctrl-S, or a pager that nobody reads,
// would otherwise block a run while its fault is in force.
type queuedWriter struct {
	// queue is never closed, so that a late write is harmless. A nil task ends the goroutine.
	queue chan func()
	out   io.Writer
}

func newQueuedWriter(out io.Writer) *queuedWriter {
	w := &queuedWriter{queue: make(chan func(), 8192), out: out}
	go func() {
		for task := range w.queue {
			if task == nil {
				return
			}
			task()
		}
	}()
	return w
}

// Write never blocks or fails. It drops the text if the queue is full.
func (w *queuedWriter) Write(p []byte) (int, error) {
	text := string(p)
	select {
	case w.queue <- func() { _, _ = io.WriteString(w.out, text) }:
	default:
	}
	return len(p), nil
}

// flush waits until all that is queued has been written.
func (w *queuedWriter) flush() {
	done := make(chan struct{})
	w.queue <- func() { close(done) }
	<-done
}

func (w *queuedWriter) close() { w.queue <- nil }
