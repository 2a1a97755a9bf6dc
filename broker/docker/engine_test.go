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
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	put("config.json", `{"currentContext": "desktop"}`)
	for _, name := range []string{"desktop", "colima"} {
		path := fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte(name)))
		put(path, `{"Endpoints":{"docker":{"Host":"unix:///`+name+`.sock"}}}`)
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
		env, err := engineEnv()
		wantErr := c.want == ""
		if env["DOCKER_HOST"] != c.want || (err != nil) != wantErr {
			t.Errorf("%+v: got %v, %v", c, env, err)
		}
	}
}

// engineWithEveryImage never has to pull.
type engineWithEveryImage struct{ client.APIClient }

func (engineWithEveryImage) ImageInspect(
	_ context.Context, name string, _ ...client.ImageInspectOption,
) (found client.ImageInspectResult, _ error) {
	found.ID = "id of " + name
	return found, nil
}

func TestOfficialImageStandsInForJava(t *testing.T) {
	agent := filepath.Join(t.TempDir(), "agent")
	staticELF := append([]byte("\x7fELF\x02\x01\x01"), make([]byte, 57)...)
	staticELF[20] = 1 // This is the version of the ELF format.
	if err := os.WriteFile(agent, staticELF, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ACKPROOF_AGENT", agent)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("JAVA_HOME", "")
	e := &engine{api: engineWithEveryImage{}, arch: "amd64"}
	var progress string
	_, err := e.Install(t.Context(), dist.Source{Version: "4.1.0"}, func(line string) { progress += line })
	if err != nil || e.baseImage != "id of apache/kafka:4.1.0" {
		t.Errorf("got %q and %v", e.baseImage, err)
	}
	if !strings.Contains(progress, "using the official image apache/kafka:4.1.0") {
		t.Errorf("it printed %q", progress)
	}
}
