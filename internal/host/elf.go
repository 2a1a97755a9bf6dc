package host

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

var (
	elfMachines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
	libraryPath = regexp.MustCompile(`(?m)(?:^\s*|=> )(/.*) \(0x`)
)

// runsHere says whether path is a Linux executable for this machine's architecture.
func runsHere(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It was only read.
	return file.Machine == elfMachines[runtime.GOARCH]
}

// Libraries lists the shared libraries, loader included, that the ELF files need on this machine.
func Libraries(ctx context.Context, files ...string) ([]string, error) {
	// The ldd command fails if any one file is static, and still reports the others.
	output, err := exec.CommandContext(ctx, "ldd", files...).Output()
	var paths []string
	for _, found := range libraryPath.FindAllSubmatch(output, -1) {
		paths = append(paths, string(found[1]))
	}
	if len(paths) == 0 {
		return nil, errors.Join(fmt.Errorf("ldd names no library for %s", files[0]), err)
	}
	return paths, nil
}

// Loader returns the dynamic loader that an ELF file names, or nothing if the file is static.
func Loader(path string) (string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s is not a Linux executable: %w", path, err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name := make([]byte, segment.Filesz)
			_, err := segment.ReadAt(name, 0)
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}
