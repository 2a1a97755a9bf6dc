package kafkaconf

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// element is a YAML value with aliases and merge keys followed. The methods of an absent one return zero values.
type element struct {
	node *yaml.Node
	key  string // its key in the mapping that holds it
	file string
	line int
}

func (e element) child(n *yaml.Node, line int) element {
	if n.Alias != nil {
		n = n.Alias
	}
	return element{node: n, file: e.file, line: line}
}

func (e element) is(kind yaml.Kind) bool { return e.node != nil && e.node.Kind == kind }
func (e element) tagged(tag string) bool { return e.node != nil && e.node.Tag == tag }
func (e element) absent() bool           { return e.node == nil || e.tagged("!!null") }
func (e element) isMap() bool            { return e.is(yaml.MappingNode) && !e.isTemplate() }

// isTemplate reports an unquoted {{ x }}, which YAML reads as a mapping whose key is a mapping.
func (e element) isTemplate() bool {
	return e.is(yaml.MappingNode) && len(e.node.Content) == 2 && e.node.Content[0].Kind == yaml.MappingNode
}

func (e element) isScalar() bool { return e.is(yaml.ScalarNode) || e.isTemplate() }

func (e element) text() string {
	switch {
	case e.isTemplate():
		return "{{ }}"
	case e.absent() || !e.isScalar():
		return ""
	}
	return e.node.Value
}

// items lists a sequence. Any other value is a list of itself, as Compose and merge keys allow.
func (e element) items() []element {
	if e.absent() {
		return nil
	}
	if !e.is(yaml.SequenceNode) {
		return []element{e}
	}
	var items []element
	for _, n := range e.node.Content {
		items = append(items, e.child(n, n.Line))
	}
	return items
}

// fields lists a mapping. Its own keys win over merged ones, and an earlier merge over a later.
func (e element) fields() []element {
	if !e.isMap() {
		return nil
	}
	var own, merged []element
	taken := map[string]bool{}
	for pair := range slices.Chunk(e.node.Content, 2) {
		field := e.child(pair[1], pair[0].Line)
		if pair[0].Tag == "!!merge" {
			for _, source := range field.items() {
				merged = append(merged, source.fields()...)
			}
			continue
		}
		field.key = e.child(pair[0], 0).text()
		own = append(own, field)
		taken[field.key] = true
	}
	var fields []element
	for _, field := range merged {
		if !taken[field.key] {
			fields = append(fields, field)
			taken[field.key] = true
		}
	}
	return append(fields, own...)
}

func (e element) get(path ...string) element {
	for _, key := range path {
		fields := e.fields()
		at := slices.IndexFunc(fields, func(field element) bool { return field.key == key })
		if at < 0 {
			return element{file: e.file, line: e.line}
		}
		e = fields[at]
	}
	return e
}

func texts(list element) []string {
	var all []string
	for _, item := range list.items() {
		all = append(all, item.text())
	}
	return all
}

func (e element) notice(text string) Notice { return Notice{File: e.file, Line: e.line, Text: text} }

func (e element) errorf(format string, args ...any) error {
	return errorAt(e.file, e.line, format, args...)
}

// count reads the element as a number of replicas or partitions.
func (e element) count(least, most int) (int, error) { return e.parseCount(e.text(), least, most) }

// parseCount reads text as a number of replicas or partitions, and puts an error at the element's place.
func (e element) parseCount(text string, least, most int) (int, error) {
	if placeholder.MatchString(text) {
		return 0, e.errorf("%s is a placeholder; fill it in first", e.key)
	}
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || number < least || number > most {
		return 0, e.errorf("%s must be a whole number from %d to %d", e.key, least, most)
	}
	return number, nil
}
