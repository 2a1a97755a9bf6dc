package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// Agent returns an ackproof executable that runs on a Linux node of that architecture.
func Agent(ctx context.Context, arch string) (string, error) {
	if path := os.Getenv("ACKPROOF_AGENT"); path != "" {
		if !exists(path) {
			return "", fmt.Errorf("ACKPROOF_AGENT names %s, which does not exist", path)
		}
		return filepath.Abs(path)
	}
	return executable(ctx, "linux", arch)
}

// Self returns an ackproof executable for this machine. A test binary or a user's program is not one.
func Self(ctx context.Context) (string, error) {
	if runtime.GOOS == "linux" && !isAckproof() && runsHere(os.Getenv("ACKPROOF_AGENT")) {
		return Agent(ctx, runtime.GOARCH)
	}
	return executable(ctx, runtime.GOOS, runtime.GOARCH)
}

func isAckproof() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && info.Path == module+"/cmd/ackproof"
}

func executable(ctx context.Context, goos, arch string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err == nil && isAckproof() && goos == runtime.GOOS && arch == runtime.GOARCH {
		return self, nil
	}
	name := executableName(goos, arch)
	beside := filepath.Join(filepath.Dir(self), name)
	if err == nil && exists(beside) {
		return beside, nil
	}
	built, err := build(ctx, goos, arch)
	if err != nil {
		return "", fmt.Errorf("%s is not beside this program and could not be built; "+
			"take it from a release archive, or name it in ACKPROOF_AGENT: %w", name, err)
	}
	return built, nil
}

func executableName(goos, arch string) string { return "ackproof-" + goos + "-" + arch }

// builds holds the paths of the executables that this process has already built.
var builds = struct {
	sync.Mutex
	done map[string]bool
}{done: map[string]bool{}}

func build(ctx context.Context, goos, arch string) (string, error) {
	source, err := sourceDir(ctx)
	if err != nil {
		return "", err
	}
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "builds", Key(source), executableName(goos, arch))
	builds.Lock()
	defer builds.Unlock()
	if builds.done[path] {
		return path, nil
	}
	unlock, err := lock(ctx, path+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	// The build runs in ackproof's own module, so that it does not matter what the caller's go.sum lists.
	cmd := exec.CommandContext(ctx, "go", "build", "-C", source,
		"-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/ackproof")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=", "GOOS="+goos, "GOARCH="+arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	builds.done[path] = true
	return path, nil
}

// sourceDir finds the source that this program was built from.
func sourceDir(ctx context.Context) (string, error) {
	_, file, _, _ := runtime.Caller(0)
	if dir := filepath.Join(file, "../../.."); filepath.IsAbs(dir) && exists(filepath.Join(dir, "cmd/ackproof")) {
		return dir, nil
	}
	// The path was trimmed, or the module cache was emptied since.
	queries := []string{module}
	published := module + "@" + Version()
	if strings.HasPrefix(Version(), "v") && exec.CommandContext(ctx, "go", "mod", "download", published).Run() == nil {
		queries = []string{published, module}
	}
	for _, query := range queries {
		output, _ := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", query).Output()
		if dir := strings.TrimSpace(string(output)); dir != "" {
			return dir, nil
		}
	}
	return "", errors.New("ackproof's source was not found")
}
