package scenario

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	maxFileSize = 1 << 20
	// maxExpandedSize bounds a file with every alias written out, which is what the rest of the reader works on.
	maxExpandedSize = 8 << 20
	// nodeSize is what a node counts for besides its text, so that empty nodes cannot multiply without limit.
	nodeSize = 8
)

// fileFormat is one of the two kinds of YAML file that this package reads.
type fileFormat struct {
	article, name string
	version       int
	// exampleCommand prints a file to start from.
	exampleCommand string
}

var (
	scenarioFormat = fileFormat{
		article: "a", name: "scenario", version: 1, exampleCommand: "ackproof show leader-kill",
	}
	inventoryFormat = fileFormat{
		article: "an", name: "inventory", version: 1, exampleCommand: "ackproof drill --init",
	}
)

func (f fileFormat) String() string { return f.article + " " + f.name }

// readFile reads one byte more than a file may have, so that the decoder can refuse it.
func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	return io.ReadAll(io.LimitReader(file, maxFileSize+1))
}

// rootCause drops the names of Go's functions and system calls from an error, and keeps what went wrong.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// readDocument returns the root of a file's only YAML document.
func (d *decoder) readDocument(text []byte) (*yaml.Node, error) {
	if len(text) > maxFileSize {
		return nil, d.errorAt(0, "%s file may have at most 1 MiB", d.format)
	}
	reader := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	switch err := reader.Decode(&first); {
	case errors.Is(err, io.EOF):
		return nil, d.errorAt(0, "the file is empty; start from `%s`", d.format.exampleCommand)
	case err != nil:
		return nil, d.syntaxError(err)
	}
	switch err := reader.Decode(&second); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, d.syntaxError(err)
	case err == nil && second.Content[0].Tag != "!!null":
		return nil, d.errorAt(second.Line, "a second document starts here; keep one %s in a file", d.format.name)
	}
	root := first.Content[0]
	if err := d.checkAliases(root); err != nil {
		return nil, err
	}
	return root, d.checkVersion(root)
}

var yamlErrorPattern = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

func (d *decoder) syntaxError(err error) error {
	detail := err.Error()
	line := 0
	if found := yamlErrorPattern.FindStringSubmatch(detail); found != nil {
		line, _ = strconv.Atoi(found[1])
		detail = found[2]
	}
	const problem = "not valid YAML (%s); save it as UTF-8, use plain spaces (no tabs or non-breaking ones), " +
		"and quote text that has a colon"
	return d.errorAt(max(1, line), problem, detail)
}

// checkVersion comes before the keys are read, because a file of a newer version may have keys that are unknown.
func (d *decoder) checkVersion(root *yaml.Node) error {
	version := valueOf(root, "version")
	if version == nil || version.Value == strconv.Itoa(d.format.version) {
		return nil
	}
	const problem = "this ackproof reads %s version %d, not %q; upgrade it, or correct the version"
	return d.errorAt(version.Line, problem, d.format.name, d.format.version, version.Value)
}

// checkAliases refuses a document that its aliases make too large or endless. It visits each node once.
func (d *decoder) checkAliases(root *yaml.Node) error {
	total := 0
	// An anchored node gets its size here once it has been read to its end.
	sizes := map[*yaml.Node]int{}
	var visit func(node *yaml.Node) error
	visit = func(node *yaml.Node) error {
		before := total
		total += nodeSize + len(node.Value)
		if node.Kind == yaml.AliasNode {
			size, complete := sizes[node.Alias]
			if !complete {
				return d.errorAt(node.Line, "this alias is inside the anchor that it names; remove it")
			}
			total += size
		}
		if total > maxExpandedSize {
			const problem = "with its aliases written out, the file passes %d MiB here; use fewer or smaller aliases"
			return d.errorAt(node.Line, problem, maxExpandedSize>>20)
		}
		for _, child := range node.Content {
			if err := visit(child); err != nil {
				return err
			}
		}
		if node.Anchor != "" {
			sizes[node] = total - before
		}
		return nil
	}
	return visit(root)
}
