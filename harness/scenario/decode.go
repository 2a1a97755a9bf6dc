package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/nemesis"
)

const (
	maxItemsInList = 1000
	maxItemsInFile = 100 * maxItemsInList
)

// Error is a mistake in a scenario, an inventory, or one of the user's configuration files.
type Error = kafkaconf.Error

// decoder fills structs from YAML by their tags: yaml for the key, oneof for the allowed words, range for the bounds.
// The library's own decoder names neither the allowed keys nor a likely misspelling.
type decoder struct {
	file   string
	format fileFormat
	// lines holds the line on which each key was last set, by its dotted path.
	lines map[string]int
	// targets are checked later, once the cluster and the earlier faults are known.
	targets []targetOnLine
	items   int
}

type targetOnLine struct {
	name string
	line int
}

func newDecoder(file string, format fileFormat) *decoder {
	return &decoder{file: file, format: format, lines: map[string]int{}}
}

func (d *decoder) isSet(key string) bool { return d.lines[key] != 0 }

// lineOf returns the line of the first of the keys that the file sets, or zero.
func (d *decoder) lineOf(keys ...string) int {
	for _, key := range keys {
		if d.isSet(key) {
			return d.lines[key]
		}
	}
	return 0
}

func (d *decoder) errorAt(line int, format string, args ...any) error {
	return &Error{File: d.file, Line: line, Problem: fmt.Sprintf(format, args...)}
}

// errorOn is errorAt on the line that sets the key.
func (d *decoder) errorOn(key, format string, args ...any) error {
	return d.errorAt(d.lines[key], format, args...)
}

// field is a value to decode into, with the tag that limits it.
type field struct {
	value reflect.Value
	tag   reflect.StructTag
}

// fieldsOf takes pointers to structs, and returns their fields by YAML key.
func fieldsOf(pointers ...any) map[string]field {
	fields := map[string]field{}
	for _, pointer := range pointers {
		addFields(fields, reflect.ValueOf(pointer).Elem())
	}
	return fields
}

func addFields(fields map[string]field, structure reflect.Value) {
	for i := range structure.NumField() {
		tag := structure.Type().Field(i).Tag
		switch key := tag.Get("yaml"); key {
		case "", "-":
		case ",inline":
			addFields(fields, structure.Field(i))
		default:
			fields[key] = field{structure.Field(i), tag}
		}
	}
}

// allocate points a pointer field at a new value, and returns that value.
func (f field) allocate() field {
	f.value.Set(reflect.New(f.value.Type().Elem()))
	return field{f.value.Elem(), f.tag}
}

// decode reads one mapping into one or more structs, given by pointer. Fields that it does not set keep their values.
func (d *decoder) decode(node *yaml.Node, pointers ...any) error {
	return d.decodeFields(node, "", fieldsOf(pointers...))
}

func (d *decoder) decodeFields(node *yaml.Node, path string, fields map[string]field) error {
	return d.eachPair(node, path, func(key, value *yaml.Node) error {
		f, known := fields[key.Value]
		if !known {
			hint := Suggest(key.Value, slices.Sorted(maps.Keys(fields)))
			if path == "" {
				return d.errorAt(key.Line, "unknown key %q; %s", key.Value, hint)
			}
			return d.errorAt(key.Line, "unknown key %q in %s; %s", key.Value, path, hint)
		}
		keyPath := strings.TrimPrefix(path+"."+key.Value, ".")
		d.lines[keyPath] = key.Line
		return d.decodeValue(value, keyPath, f)
	})
}

// eachPair visits a mapping, and refuses a key that is there twice.
func (d *decoder) eachPair(node *yaml.Node, path string, visit func(key, value *yaml.Node) error) error {
	node = followAlias(node)
	if node.Kind != yaml.MappingNode {
		return d.errorAt(node.Line, "%s must be `key: value` pairs", cmp.Or(path, d.format.String()))
	}
	if err := d.countItems(node, path, len(node.Content)/2); err != nil {
		return err
	}
	seenOn := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if line, seen := seenOn[key.Value]; seen {
			return d.errorAt(key.Line, "%q is already set on line %d; remove one", key.Value, line)
		}
		seenOn[key.Value] = key.Line
		if err := visit(key, followAlias(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) countItems(node *yaml.Node, path string, items int) error {
	d.items += items
	if items > maxItemsInList || d.items > maxItemsInFile {
		const problem = "%s is too long; a list takes %d items, and a file %d"
		return d.errorAt(node.Line, problem, path, maxItemsInList, maxItemsInFile)
	}
	return nil
}

func (d *decoder) decodeValue(node *yaml.Node, path string, f field) error {
	switch {
	case node.Tag == "!!null":
		return d.errorAt(node.Line, "%s has no value; give it one or remove it", path)
	case f.value.Type() == reflect.TypeFor[*yaml.Node]():
		f.value.Set(reflect.ValueOf(node))
		return nil
	case f.value.Kind() == reflect.Pointer:
		return d.decodeValue(node, path, f.allocate())
	case f.value.Kind() == reflect.Struct:
		return d.decodeFields(node, path, fieldsOf(f.value.Addr().Interface()))
	case f.value.Kind() == reflect.Map:
		return d.decodeMap(node, path, f.value)
	case f.value.Kind() == reflect.Slice:
		return d.decodeList(node, path, f.value)
	case node.Kind != yaml.ScalarNode:
		return d.errorAt(node.Line, "%s takes a single value", path)
	}
	if err := f.setScalar(node.Value); err != nil {
		return d.errorAt(node.Line, "%s cannot be %q; %v", path, node.Value, err)
	}
	return nil
}

// decodeMap adds to a copy of the map, because a case starts from the scenario's map and must not change it.
func (d *decoder) decodeMap(node *yaml.Node, path string, target reflect.Value) error {
	merged := reflect.MakeMap(target.Type())
	for key, value := range target.Seq2() {
		merged.SetMapIndex(key, value)
	}
	target.Set(merged)
	return d.eachPair(node, path, func(key, value *yaml.Node) error {
		keyPath := path + "." + key.Value
		d.lines[keyPath] = key.Line
		item := reflect.New(target.Type().Elem()).Elem()
		if err := d.decodeValue(value, keyPath, field{value: item}); err != nil {
			return err
		}
		merged.SetMapIndex(reflect.ValueOf(key.Value), item)
		return nil
	})
}

// decodeList takes a single string as a list of one.
func (d *decoder) decodeList(node *yaml.Node, path string, target reflect.Value) error {
	items := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && target.Type().Elem().Kind() == reflect.String:
		items = []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		const problem = "%s must be a list in square brackets; replicas are a list of lists, as in [[1, 2, 3]]"
		return d.errorAt(node.Line, problem, path)
	}
	if err := d.countItems(node, path, len(items)); err != nil {
		return err
	}
	namesNodes := target.Type() == reflect.TypeFor[nemesis.Targets]()
	if namesNodes && len(items) == 0 {
		return d.errorAt(node.Line, "%s is empty; name a node or a role", path)
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decodeValue(followAlias(item), path, field{value: target.Index(i)}); err != nil {
			return err
		}
		if namesNodes {
			d.targets = append(d.targets, targetOnLine{target.Index(i).String(), item.Line})
		}
	}
	return nil
}
