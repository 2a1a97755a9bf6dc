package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/nemesis"
)

// maxItems bounds every list and map, and with that what aliases can multiply.
const maxItems = 1000

// Error is a mistake in a scenario, or in a file that is laid over one.
type Error = kafkaconf.Error

// decoder fills structs from YAML by their tags: yaml for the key, oneof for the allowed words, range for the bounds.
// The library's own decoder names neither the allowed keys nor a near miss.
type decoder struct {
	file string
	// subject is what the file is, and example a command that prints one. Both are a scenario's if empty.
	subject, example string
	lines            map[string]int // where each key was last set, by its dotted path
	targets          []mention
	items            int
}

// mention is a target, which is checked once the cluster and the earlier faults are known.
type mention struct {
	target string
	line   int
}

func (d *decoder) errorAt(line int, problem string) error {
	return &Error{File: d.file, Line: line, Problem: problem}
}

func (d *decoder) what() string { return cmp.Or(d.subject, "a scenario") }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type field struct {
	value reflect.Value
	tag   reflect.StructTag
}

func fieldsOf(structs ...reflect.Value) map[string]field {
	fields := map[string]field{}
	for _, s := range structs {
		for i := range s.NumField() {
			switch key := s.Type().Field(i).Tag.Get("yaml"); key {
			case "", "-":
			case ",inline":
				maps.Copy(fields, fieldsOf(s.Field(i)))
			default:
				fields[key] = field{s.Field(i), s.Type().Field(i).Tag}
			}
		}
	}
	return fields
}

// eachPair visits a mapping, and refuses a key that is there twice.
func (d *decoder) eachPair(node *yaml.Node, path string, visit func(key, value *yaml.Node) error) error {
	if node = resolved(node); node.Kind != yaml.MappingNode {
		return d.errorAt(node.Line, cmp.Or(path, d.what())+" must be `key: value` pairs")
	}
	if err := d.count(node, path, len(node.Content)/2); err != nil {
		return err
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if first, twice := seen[key.Value]; twice {
			return d.errorAt(key.Line, fmt.Sprintf("%q is already set on line %d; remove one", key.Value, first))
		}
		seen[key.Value] = key.Line
		if err := visit(key, resolved(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) count(node *yaml.Node, path string, items int) error {
	if d.items += items; items > maxItems || d.items > 100*maxItems {
		return d.errorAt(node.Line, fmt.Sprintf("%s is too long; a list takes %d items, and a file %d", path, maxItems, 100*maxItems))
	}
	return nil
}

// into decodes one mapping into the fields of one or more structs. Keys that it lacks keep their values.
func (d *decoder) into(node *yaml.Node, path string, structs ...reflect.Value) error {
	fields := fieldsOf(structs...)
	return d.eachPair(node, path, func(key, value *yaml.Node) error {
		f, known := fields[key.Value]
		if !known {
			where := ""
			if path != "" {
				where = " in " + path
			}
			return d.errorAt(key.Line, fmt.Sprintf("unknown key %q%s; %s", key.Value, where, Suggest(key.Value, slices.Sorted(maps.Keys(fields)))))
		}
		full := strings.TrimPrefix(path+"."+key.Value, ".")
		d.lines[full] = key.Line
		return d.value(value, full, f)
	})
}

func (d *decoder) value(node *yaml.Node, path string, f field) error {
	v := f.value
	if node.Tag == "!!null" {
		return d.errorAt(node.Line, path+" has no value; give it one or remove it")
	}
	switch {
	case v.Type() == reflect.TypeFor[*yaml.Node]():
		v.Set(reflect.ValueOf(node))
		return nil
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(node, path, field{v.Elem(), f.tag})
	case v.Kind() == reflect.Struct:
		return d.into(node, path, v)
	case v.Kind() == reflect.Map:
		return d.mapping(node, path, v)
	case v.Kind() == reflect.Slice:
		return d.list(node, path, v)
	case node.Kind != yaml.ScalarNode:
		return d.errorAt(node.Line, path+" takes a single value")
	}
	if problem := setScalar(node.Value, f); problem != "" {
		return d.errorAt(node.Line, fmt.Sprintf("%s cannot be %q; %s", path, node.Value, problem))
	}
	return nil
}

// mapping copies first, because a case starts from the scenario's map and must not change it.
func (d *decoder) mapping(node *yaml.Node, path string, v reflect.Value) error {
	merged := reflect.MakeMap(v.Type())
	for key, value := range v.Seq2() {
		merged.SetMapIndex(key, value)
	}
	v.Set(merged)
	return d.eachPair(node, path, func(key, value *yaml.Node) error {
		item := reflect.New(v.Type().Elem()).Elem()
		d.lines[path+"."+key.Value] = key.Line
		err := d.value(value, path+"."+key.Value, field{value: item})
		merged.SetMapIndex(reflect.ValueOf(key.Value), item)
		return err
	})
}

// list takes a single value as a list of one.
func (d *decoder) list(node *yaml.Node, path string, v reflect.Value) error {
	items := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && v.Type().Elem().Kind() == reflect.String:
		items = []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		return d.errorAt(node.Line, path+" must be a list in square brackets; replicas are a list of lists, as in [[1, 2, 3]]")
	}
	if err := d.count(node, path, len(items)); err != nil {
		return err
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	isTarget := v.Type() == reflect.TypeFor[nemesis.Targets]()
	if isTarget && len(items) == 0 {
		return d.errorAt(node.Line, path+" is empty; name a node or a role")
	}
	for i, item := range items {
		if err := d.value(resolved(item), path, field{value: v.Index(i)}); err != nil {
			return err
		}
		if isTarget {
			d.targets = append(d.targets, mention{v.Index(i).String(), item.Line})
		}
	}
	return nil
}

// setScalar returns how to mend the text, if it does not do.
func setScalar(text string, f field) (problem string) {
	switch f.value.Kind() {
	case reflect.Bool:
		truth, known := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}[strings.ToLower(text)]
		if f.value.SetBool(truth); !known {
			return "write true or false"
		}
	case reflect.String:
		if words := strings.Fields(f.tag.Get("oneof")); len(words) > 0 {
			if text = strings.ToLower(strings.TrimSpace(text)); text == "-1" && slices.Contains(words, "all") {
				text = "all" // as Kafka's own files write acks
			}
			if !slices.Contains(words, text) {
				return Suggest(text, words)
			}
		}
		f.value.SetString(text)
	default:
		return setNumber(text, f)
	}
	return ""
}

func setNumber(text string, f field) (problem string) {
	parse := func(text string) (int64, error) { return strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32) }
	shape := "write a whole number"
	if f.value.Type() == reflect.TypeFor[time.Duration]() {
		shape = "write a time with its unit, as in 500ms, 3s or 2m"
		parse = func(text string) (int64, error) {
			d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
			return int64(d), err
		}
	}
	n, err := parse(text)
	if lowest, highest, bounded := strings.Cut(f.tag.Get("range"), " "); bounded {
		shape += fmt.Sprintf(", from %s to %s", lowest, highest)
		low, _ := parse(lowest)
		if high, _ := parse(highest); n < low || n > high {
			return shape
		}
	}
	if err != nil {
		return shape
	}
	f.value.SetInt(n)
	return ""
}
