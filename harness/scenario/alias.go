package scenario

import (
	"maps"
	"regexp"
	"slices"
)

// alias is another name for a built-in scenario that ends in -safe, for running it with settings that are not safe.
// Its name and description say what is done to the cluster, and promise no outcome.
type alias struct{ original, description string }

var aliases = map[string]alias{
	"lone-leader-loses-disk": {
		"min-isr1-disk-loss-safe",
		"The followers stop, and then the leader loses its disk. What it acknowledged alone is lost.",
	},
	"deposed-leader-takes-writes": {
		"acks1-isolated-leader-safe",
		"A leader is cut off and replaced. What it acknowledged alone is lost.",
	},
	"stale-replica-returns-first": {
		"unclean-election-safe",
		"Only a replica that is far behind is up. If it is elected, what it lacks is lost.",
	},
	"producer-resends-write": {
		"retry-duplicates-safe",
		"A reply is dropped, and the producer sends the write again. Without idempotence, it is stored twice.",
	},
	"consumer-dies-before-processing": {
		"auto-commit-loss-safe",
		"A consumer dies before it processes what it polled. If it has already committed that, nobody processes it.",
	},
}

// Aliases lists the other names of built-in scenarios. Load takes them, and no suite has them.
func Aliases() []string { return slices.Sorted(maps.Keys(aliases)) }

var nameAndDescription = regexp.MustCompile(`(?m)^name: .*\ndescription: .*$`)

// readBuiltin returns the text of a built-in scenario, by its name or by an alias.
func readBuiltin(name string) ([]byte, error) {
	a, isAlias := aliases[name]
	if !isAlias {
		return builtinFiles.ReadFile("builtin/" + name + ".yaml")
	}
	text, err := readBuiltin(a.original)
	return nameAndDescription.ReplaceAllLiteral(text, []byte("name: "+name+"\ndescription: "+a.description)), err
}
