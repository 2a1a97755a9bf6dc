package host

import (
	"runtime/debug"
	"strings"
)

const module = "github.com/ackproof/ackproof"

// version is set by the Makefile.
var version string

// Version is the version of ackproof.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Replace == nil && strings.HasPrefix(m.Version, "v") {
				return m.Version
			}
		}
	}
	return "devel"
}
