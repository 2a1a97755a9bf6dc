package docker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/client"

	"github.com/ackproof/ackproof/broker/dist"
)

func TestEngineIsFoundAsDockerFindsIt(t *testing.T) {
	config := t.TempDir()
	put := func(path, content string) {
		path = filepath.Join(config, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	put("config.json", `{"currentContext": "desktop"}`)
	for _, name := range []string{"desktop", "colima"} {
		put(fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte(name))), `{"Endpoints":{"docker":{"Host":"unix:///`+name+`.sock"}}}`)
	}
	t.Setenv("DOCKER_CONFIG", config)
	for _, c := range []struct{ host, context, want string }{
		{"", "", "unix:///desktop.sock"},
		{"", "colima", "unix:///colima.sock"},
		{"unix:///mine.sock", "colima", "unix:///mine.sock"},
		{"", "gone", ""},
	} {
		t.Setenv("DOCKER_HOST", c.host)
		t.Setenv("DOCKER_CONTEXT", c.context)
		if env, err := engineEnv(); env["DOCKER_HOST"] != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%+v: got %v, %v", c, env, err)
		}
	}
}

// engineWithEveryImage never has to pull.
type engineWithEveryImage struct{ client.APIClient }

func (engineWithEveryImage) ImageInspect(_ context.Context, name string, _ ...client.ImageInspectOption) (found client.ImageInspectResult, _ error) {
	found.ID = "id of " + name
	return found, nil
}

func TestOfficialImageStandsInForJava(t *testing.T) {
	agent := filepath.Join(t.TempDir(), "agent")
	staticELF := append([]byte("\x7fELF\x02\x01\x01"), make([]byte, 57)...)
	staticELF[20] = 1 // the format's version
	if err := os.WriteFile(agent, staticELF, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ACKPROOF_AGENT", agent)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("JAVA_HOME", "")
	e, said := &engine{api: engineWithEveryImage{}, arch: "amd64"}, ""
	_, err := e.Install(t.Context(), dist.Source{Version: "4.1.0"}, func(line string) { said += line })
	if err != nil || e.base != "id of apache/kafka:4.1.0" || !strings.Contains(said, "using the official image apache/kafka:4.1.0") {
		t.Errorf("got %q and %v, and it said %q", e.base, err, said)
	}
}
