package capture

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxIDBytes bounds the memory that an ID takes. A longer one is replaced by its digest.
const maxIDBytes = 128

// IDSource says which part of a record names it. With the zero value, records have no IDs.
type IDSource struct {
	// part is "value", "key", "header" or "json". The last two have a name.
	part, name string
}

// ByKey takes a record's key as its ID.
var ByKey = IDSource{part: "key"}

// ParseIDSource reads the forms value, key, header:NAME and json:FIELD. An empty text gives the zero value.
func ParseIDSource(text string) (IDSource, error) {
	part, name, _ := strings.Cut(text, ":")
	takesName := part == "header" || part == "json"
	if text == "" || text == "value" || text == "key" || (takesName && name != "") {
		return IDSource{part, name}, nil
	}
	return IDSource{}, errors.New("use value, key, header:NAME or json:FIELD")
}

// Header is the name of the header that holds the ID, if one does.
func (s IDSource) Header() string {
	if s.part == "header" {
		return s.name
	}
	return ""
}

// Identify returns what identifies each of the records that a client has read.
func (s IDSource) Identify(records ...*kgo.Record) Records {
	var identified Records
	var headers []kmsg.Header
	for _, record := range records {
		headers = headers[:0]
		for _, header := range record.Headers {
			headers = append(headers, kmsg.Header(header))
		}
		identified.add(s, record.Key, record.Value, headers)
	}
	return identified
}

// seed is the same for all digests of this process. No digest is saved.
var seed = maphash.MakeSeed()

func (r *Records) add(source IDSource, key, value []byte, headers []kmsg.Header) {
	const multiplier = 0x9e3779b97f4a7c15 // Without it, a record whose key and value were swapped would be equal.
	digest := maphash.Bytes(seed, key)*multiplier + maphash.Bytes(seed, value)
	if source.part != "" {
		id := ShortID(source.extract(key, value, headers))
		r.IDs = append(r.IDs, id)
		digest = digest*multiplier + maphash.String(seed, id)
	}
	r.Digests = append(r.Digests, digest)
}

func (s IDSource) extract(key, value []byte, headers []kmsg.Header) []byte {
	switch s.part {
	case "key":
		return key
	case "json":
		return jsonField(value, s.name)
	case "header":
		var last []byte
		for _, header := range headers {
			if header.Key == s.name {
				last = header.Value
			}
		}
		return last
	default:
		return value
	}
}

// jsonField returns a string without its quotes, and any other value as it is written. Dots lead into objects,
// unless a field has the whole name.
func jsonField(document []byte, name string) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(document, &fields) != nil {
		return nil
	}
	field, found := fields[name]
	if outer, inner, nested := strings.Cut(name, "."); nested && !found {
		return jsonField(fields[outer], inner)
	}
	var text string
	if json.Unmarshal(field, &text) == nil { // This also takes null, as an empty string.
		return []byte(text)
	}
	return field
}

// ShortID returns an ID in the form in which IDs are kept and compared.
func ShortID(id []byte) string {
	if len(id) > maxIDBytes {
		return fmt.Sprintf("sha256:%x", sha256.Sum256(id))
	}
	return string(id)
}
