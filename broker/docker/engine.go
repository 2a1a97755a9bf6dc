// Package docker is the lab runtime whose nodes are containers, started by testcontainers-go on an internal network.
package docker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/rootfs"
)

type engine struct {
	api  client.APIClient
	arch string

	// baseImage is the ID of the image that has Java and Kafka.
	baseImage string
	// extras are the files that nodes need on top of it.
	extras []rootfs.File
	// nodeImage is the name of the base image with the extras, once that is built.
	nodeImage string
	// agentCommand starts the agent in a node.
	agentCommand []string
}

// Open returns the runtime, or why no engine answers.
func Open(ctx context.Context) (broker.Runtime, error) {
	env, err := engineEnv()
	if err != nil {
		return nil, err
	}
	address := env["DOCKER_HOST"]
	if strings.HasPrefix(address, "ssh://") {
		return nil, errors.New("ssh:// engines are not supported; " +
			"forward the engine's socket with ssh -L and name that in DOCKER_HOST")
	}
	// The testcontainers library reads only the environment. Its reaper, Ryuk, would need an image to be pulled,
	// and the agents and the janitor do the same job.
	env["TESTCONTAINERS_RYUK_DISABLED"] = cmp.Or(os.Getenv("TESTCONTAINERS_RYUK_DISABLED"), "true")
	for key, value := range env {
		if err := os.Setenv(key, value); err != nil {
			return nil, err
		}
	}
	// The library panics, or quietly tries other engines, when this one does not answer, so ping it first.
	version, err := ping(ctx)
	if err != nil {
		if strings.Contains(err.Error(), "permission denied") {
			return nil, fmt.Errorf("this user may not use the engine at %s; "+
				"add the user to the docker group and log in again", address)
		}
		return nil, fmt.Errorf("no engine answers at %s", address)
	}
	if version.Os != "linux" {
		return nil, fmt.Errorf("the engine runs %s containers, and Linux ones are needed", version.Os)
	}
	if !testing.Testing() { // In a user's test, the user sets the library's logger.
		log.SetDefault(log.NewNoopLogger())
	}
	api, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return nil, err
	}
	return &engine{api: api.Client, arch: version.Arch}, nil
}

func ping(ctx context.Context) (client.ServerVersionResult, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	api, err := client.New(client.FromEnv)
	if err != nil {
		return client.ServerVersionResult{}, err
	}
	defer api.Close() //nolint:errcheck // It only closes idle connections.
	return api.ServerVersion(ctx, client.ServerVersionOptions{})
}

func (*engine) Name() string { return "docker" }

// engineEnv finds the engine as the docker command does: DOCKER_HOST, then the context, then the usual sockets.
func engineEnv() (map[string]string, error) {
	if address := os.Getenv("DOCKER_HOST"); address != "" {
		return map[string]string{"DOCKER_HOST": address}, nil
	}
	home, _ := os.UserHomeDir()
	configDir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	var config struct{ CurrentContext string }
	if data, err := os.ReadFile(filepath.Join(configDir, "config.json")); err == nil {
		_ = json.Unmarshal(data, &config) // The docker command also ignores a file that it cannot read.
	}
	if name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext, "default"); name != "default" {
		return contextEnv(configDir, name)
	}
	sockets := []string{
		"/var/run/docker.sock",
		filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "/docker.sock"),
		filepath.Join(home, ".docker/run/docker.sock"),
	}
	for _, socket := range sockets {
		if _, err := os.Stat(socket); err == nil {
			return map[string]string{"DOCKER_HOST": "unix://" + socket}, nil
		}
	}
	return map[string]string{"DOCKER_HOST": "unix://" + sockets[0]}, nil
}

func contextEnv(configDir, name string) (map[string]string, error) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	data, err := os.ReadFile(filepath.Join(configDir, "contexts/meta", id, "meta.json"))
	if err != nil || json.Unmarshal(data, &meta) != nil || meta.Endpoints.Docker.Host == "" {
		return nil, fmt.Errorf("the Docker context %q cannot be read; see `docker context ls`", name)
	}
	env := map[string]string{"DOCKER_HOST": meta.Endpoints.Docker.Host}
	certificates := filepath.Join(configDir, "contexts/tls", id, "docker")
	if _, err := os.Stat(certificates); err == nil {
		env["DOCKER_CERT_PATH"] = certificates
		env["DOCKER_TLS_VERIFY"] = "1"
	}
	return env, nil
}
