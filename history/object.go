package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is one line's JSON object, split into fields that are parsed only when asked for. Decoding into a
// struct would be slower, would match names in any case, and would reject an unknown field that
// happens to share its name with a field of another line type.
type object struct {
	line
	fields []field
	// err is the first problem that was met since parse.
	err *InputError

	// lastText holds each field's last string, to save allocating the same one for each line.
	lastText map[string]string
}

type field struct{ name, value []byte }

// parse reports whether the line is a JSON object.
func (o *object) parse(l line) bool {
	o.line = l
	o.fields = o.fields[:0]
	o.err = nil
	if l.text[0] != '{' || !json.Valid(l.text) {
		return false
	}
	for rest := skipSpace(l.text[1:]); rest[0] == '"'; {
		var f field
		f.name, rest = cutValue(rest)
		f.name = unquote(f.name)
		f.value, rest = cutValue(skipSpace(rest[1:]))
		o.fields = append(o.fields, f)
		if rest[0] == ',' {
			rest = skipSpace(rest[1:])
		}
	}
	return true
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

// cutValue splits valid JSON, from inside an object or array, at the delimiter that follows its first value.
func cutValue(text []byte) (value, rest []byte) {
	depth := 0
	for i := 0; ; i++ {
		switch c := text[i]; c {
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']', ',', ':':
			if depth == 0 {
				end := i
				for end > 0 && text[end-1] <= ' ' {
					end--
				}
				return text[:end], text[i:]
			}
			if c == '}' || c == ']' {
				depth--
			}
		}
	}
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // The whole line has been validated.
	return []byte(s)
}

// raw returns a field's JSON, or nil if it is absent or null.
func (o *object) raw(name string) []byte {
	for i := len(o.fields) - 1; i >= 0; i-- {
		if f := &o.fields[i]; string(f.name) == name {
			if string(f.value) == "null" {
				return nil
			}
			return f.value
		}
	}
	return nil
}

func (o *object) has(name string) bool { return o.raw(name) != nil }

func (o *object) fail(fix, format string, args ...any) {
	if o.err == nil {
		o.err = o.errorf(fix, format, args...)
	}
}

func (o *object) required(name string) []byte {
	raw := o.raw(name)
	if raw == nil {
		o.fail("add it", "the field %q is missing", name)
	}
	return raw
}

func (o *object) wrong(name string, raw []byte, want string) {
	const shown = 40
	if len(raw) > shown {
		raw = append(raw[:shown:shown], "..."...)
	}
	o.fail("make it "+want, "%q is %s", name, raw)
}

func parseInt(raw []byte) (int64, bool) {
	if len(raw) == 0 || len(raw) > len("-9223372036854775808") {
		return 0, false
	}
	n, err := strconv.ParseInt(string(raw), 10, 64)
	return n, err == nil
}

func (o *object) between(name string, low, high int64) int64 {
	raw := o.required(name)
	n, ok := parseInt(raw)
	if !ok || n < low || n > high {
		want := fmt.Sprintf("an integer from %d to %d", low, high)
		if low == math.MinInt64 {
			want = "a 64-bit integer"
		}
		o.wrong(name, raw, want+", without quotes, a point or an exponent")
	}
	return n
}

func (o *object) int(name string) int64          { return o.between(name, math.MinInt64, math.MaxInt64) }
func (o *object) natural(name string) int64      { return o.between(name, 0, math.MaxInt64) }
func (o *object) time(name string) time.Duration { return time.Duration(o.int(name)) }
func (o *object) node(name string) int32         { return int32(o.between(name, None, math.MaxInt32)) }

// naturalOrNone reads a field that may be absent or -1.
func (o *object) naturalOrNone(name string) int64 {
	if !o.has(name) {
		return None
	}
	return o.between(name, None, math.MaxInt64)
}

func (o *object) flag(name string) bool {
	raw := o.raw(name)
	if raw != nil && raw[0] != 't' && raw[0] != 'f' {
		o.wrong(name, raw, "true or false")
	}
	return string(raw) == "true"
}

// optionalText returns "" for a field that is not a string.
func (o *object) optionalText(name string) string {
	raw := o.raw(name)
	if raw == nil || raw[0] != '"' {
		return ""
	}
	text := unquote(raw)
	if last := o.lastText[name]; last == string(text) {
		return last
	}
	if o.lastText == nil {
		o.lastText = map[string]string{}
	}
	o.lastText[name] = strings.ToValidUTF8(string(text), "\ufffd")
	return o.lastText[name]
}

func (o *object) string(name string) string {
	if raw := o.required(name); raw != nil && raw[0] != '"' {
		o.wrong(name, raw, "a string")
	}
	return o.optionalText(name)
}

// oneOf returns the place of the field's string in choices.
func (o *object) oneOf(name string, choices []string) int {
	i := slices.Index(choices, o.string(name))
	if i < 0 {
		o.wrong(name, o.raw(name), "one of "+strings.Join(choices, ", "))
	}
	return max(i, 0)
}

// name reads the name of a topic or a cluster.
func (o *object) name(field string) string {
	const maxBytes = 249 // This is Kafka's own limit for a topic.
	name := o.string(field)
	if name == "" || len(name) > maxBytes {
		o.wrong(field, o.raw(field), "a name of 1 to 249 bytes")
	}
	return name
}

func (o *object) partition() Partition {
	return Partition{Topic: o.name("topic"), Index: int32(o.between("partition", 0, math.MaxInt32))}
}

func (o *object) interval(from, to string) (start, end time.Duration) {
	start = o.time(from)
	end = o.time(to)
	if end < start {
		o.fail("take both times from one monotonic clock", "%q (%d) is below %q (%d)", to, end, from, start)
	}
	return start, end
}

// decode reads a field that holds one of our own types.
func decode[T any](o *object, name string, into *T) {
	raw := o.required(name)
	if raw == nil {
		return
	}
	err := json.Unmarshal(raw, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		path := strings.TrimSuffix(name+"."+mistyped.Field, ".")
		o.fail("give it the type that `ackproof export` writes", "%q cannot be this %s", path, mistyped.Value)
	} else if err != nil {
		o.fail("export the run again", "%q does not parse: %v", name, err)
	}
}

// errorOrNil returns the first problem on the line as an error.
func (o *object) errorOrNil() error {
	if o.err == nil {
		return nil
	}
	return o.err
}
