package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Like kcat, the stand-in exits 0 on SIGTERM without having written. It sends that signal to the group itself.
func TestTheKcatProducerDoesNotTakeAnInterruptedWriteForAcknowledged(t *testing.T) {
	dir := t.TempDir()
	standIn := "#!/bin/sh\ntrap 'exit 0' TERM\nread -r value\n[ \"$value\" = 0 ] || kill -s TERM 0\n"
	if err := os.WriteFile(filepath.Join(dir, "kcat"), []byte(standIn), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("./kcat-producer.sh")
	cmd.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := cmd.Output()
	lines := strings.Fields(string(output))
	if err != nil || len(lines) != 2 {
		t.Fatalf("got %v:\n%s", err, output)
	}
	if !strings.Contains(lines[0], `"acked"`) || !strings.Contains(lines[1], `"unknown"`) {
		t.Errorf("want an acknowledged write and then an unknown one:\n%s", output)
	}
}
