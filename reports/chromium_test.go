package reports_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// chromium drives one headless page over the DevTools protocol. It uses a pipe, so it opens no port.
type chromium struct {
	t        *testing.T
	commands *os.File
	messages *bufio.Reader
	lastID   int
	session  string
	// seen has every event so far.
	seen []devToolsMessage
}

type devToolsMessage struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func startChromium(t *testing.T) *chromium {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("ACKPROOF_NO_SKIP") == "1" {
		t.Fatal("chromium is not on PATH, and ACKPROOF_NO_SKIP allows no skip")
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	profile, err := os.MkdirTemp("", "ackproof-chromium-")
	must(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update",
		"--disable-sync", "--remote-debugging-pipe", "--window-size=1280,1600", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirInput, commands, err := os.Pipe()
	must(t, err)
	messages, theirOutput, err := os.Pipe()
	must(t, err)
	// The limit only keeps a hung browser from hanging the tests.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.ExtraFiles = []*os.File{theirInput, theirOutput}
	must(t, cmd.Start())
	must(t, theirInput.Close())
	must(t, theirOutput.Close())
	t.Cleanup(func() {
		defer cancel()
		// It quits when its pipe closes. Its helpers may still be writing to the profile then.
		_ = commands.Close()
		_ = cmd.Wait()
		_ = messages.Close()
		_ = os.RemoveAll(profile)
	})
	c := &chromium{t: t, commands: commands, messages: bufio.NewReader(messages)}
	var target struct{ TargetID, SessionID string }
	must(t, json.Unmarshal(c.call("Target.createTarget", `{"url": "about:blank"}`), &target))
	must(t, json.Unmarshal(c.call("Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`,
		target.TargetID)), &target))
	c.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		c.call(domain+".enable", "{}")
	}
	return c
}

func (c *chromium) next() devToolsMessage {
	c.t.Helper()
	text, err := c.messages.ReadBytes(0)
	must(c.t, err)
	var m devToolsMessage
	must(c.t, json.Unmarshal(bytes.TrimSuffix(text, []byte{0}), &m))
	if m.Method != "" {
		c.seen = append(c.seen, m)
	}
	return m
}

func (c *chromium) call(method, params string) json.RawMessage {
	c.t.Helper()
	c.lastID++
	_, err := fmt.Fprintf(c.commands, `{"id": %d, "sessionId": %q, "method": %q, "params": %s}`+"\x00", c.lastID,
		c.session, method, params)
	must(c.t, err)
	for {
		if m := c.next(); m.ID == c.lastID && m.Error != nil {
			c.t.Fatalf("%s: %s", method, m.Error)
		} else if m.ID == c.lastID {
			return m.Result
		}
	}
}

func (c *chromium) open(path string) {
	c.t.Helper()
	c.seen = nil
	c.call("Page.navigate", fmt.Sprintf(`{"url": %q}`, (&url.URL{Scheme: "file", Path: path}).String()))
	c.eval(`new Promise((done) => document.readyState === "complete" ? done() : addEventListener("load", done))`)
}

// eval returns what an expression comes to, as a string.
func (c *chromium) eval(expression string) string {
	c.t.Helper()
	quoted, err := json.Marshal("(async () => String(await (" + expression + ")))()")
	must(c.t, err)
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	must(c.t, json.Unmarshal(c.call("Runtime.evaluate", fmt.Sprintf(`{"expression": %s, "awaitPromise": true}`,
		quoted)), &reply))
	if reply.ExceptionDetails != nil {
		c.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (c *chromium) mouse(kind string, x int, y string) {
	c.call("Input.dispatchMouseEvent", fmt.Sprintf(`{"type": %q, "x": %d, "y": %s, "button": "left", "clickCount": 1}`,
		kind, x, y))
}

// problems returns all that the page logged or threw, and every request but the one for itself.
func (c *chromium) problems() []string {
	c.eval("new Promise(requestAnimationFrame)")
	var problems []string
	for _, m := range c.seen {
		var params struct{ Request struct{ URL string } }
		must(c.t, json.Unmarshal(m.Params, &params))
		switch address := params.Request.URL; m.Method {
		case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
			problems = append(problems, string(m.Params))
		case "Network.requestWillBeSent":
			if !strings.HasSuffix(address, "/report.html") && !strings.HasPrefix(address, "data:") {
				problems = append(problems, "a request for "+address)
			}
		}
	}
	return problems
}
