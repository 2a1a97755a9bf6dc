package scenario

import (
	"maps"
	"slices"
)

// Aliases lists the other names of built-in scenarios. Load takes them, and no suite has them.
func Aliases() []string { return slices.Sorted(maps.Keys(aliases)) }
