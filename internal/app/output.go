package app

import (
	"bufio"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	// maxLineBytes is where a longer line is cut into several.
	maxLineBytes = 1 << 20
	tailLines    = 10
	tailWidth    = 300
)

// colour matches the escape sequences that a program may add when it writes to a terminal.
var colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// output reads what the application prints, over all its restarts.
type output struct {
	// accepted and processed are nil if the user gave no pattern.
	accepted, processed *regexp.Regexp
	mask                func(string) string
	env                 Env

	mu   sync.Mutex
	tail []string
}

func newOutput(spec *Spec, env Env) *output {
	o := &output{mask: spec.newOutputMask(append(os.Environ(), env.Login...)), env: env}
	if spec.Accepted != "" {
		o.accepted = regexp.MustCompile(spec.Accepted)
	}
	if spec.Processed != "" {
		o.processed = regexp.MustCompile(spec.Processed)
	}
	return o
}

// read returns when the terminal has no writer left.
func (o *output) read(terminal io.Reader) {
	lines := bufio.NewReaderSize(terminal, maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			o.addLine(colour.ReplaceAllString(strings.TrimRight(string(line), "\r\n"), ""), err == nil, o.env.Now())
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func (o *output) addLine(line string, whole bool, at time.Duration) {
	for _, id := range idsIn(line, whole, o.accepted) {
		o.env.Observe(capture.Observation{Accepted: &capture.Line{ID: id, Time: at}})
	}
	for _, id := range idsIn(line, whole, o.processed) {
		o.env.Observe(capture.Observation{Processed: &capture.Line{ID: id, Time: at}})
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	line = o.mask(line)
	o.env.Log(at, line)
	o.tail = append(o.tail[max(0, len(o.tail)+1-tailLines):], line)
}

// idsIn takes every match, because the lines of several threads may run together.
// A kill may cut a line short, and then an ID at its very end may be only a part of the real one.
func idsIn(line string, whole bool, pattern *regexp.Regexp) []string {
	if pattern == nil {
		return nil
	}
	var ids []string
	for _, match := range pattern.FindAllStringSubmatchIndex(line, -1) {
		if start, end := match[2], match[3]; start < end && (whole || end < len(line)) {
			ids = append(ids, capture.ShortID([]byte(line[start:end])))
		}
	}
	return ids
}

// ending is the last lines, for a message.
func (o *output) ending() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.tail) == 0 {
		return text.NoOutput
	}
	ending := text.OutputHeading
	for _, line := range o.tail {
		ending += text.OutputIndent + text.Clip(text.Plain(line), tailWidth)
	}
	return ending
}
