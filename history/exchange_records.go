package history

import (
	"bytes"
	"math"
	"strconv"
)

// cluster returns "" in version 1, where a user's own field of this name may hold anything.
func (x *exchangeReader) cluster() string {
	if x.version == version1 || !x.has("cluster") {
		return ""
	}
	return x.name("cluster")
}

func (x *exchangeReader) partition() Partition {
	p := x.object.partition()
	p.Cluster = x.cluster()
	return p
}

// key returns no key in version 1, where a user's own fields of these names may hold anything.
func (x *exchangeReader) key() Key {
	if x.version == version1 {
		return Key{}
	}
	key := Key{Tombstone: x.flag("tombstone")}
	if key.Tombstone || x.has("key") {
		key.ID = x.between("key", 1, math.MaxInt64)
	}
	return key
}

// records returns slices that are valid until the next call. The keys are nil if no record has one.
func (x *exchangeReader) records() ([]Record, []Key) {
	raw := x.required("records")
	if raw == nil || raw[0] != '[' {
		x.wrong("records", raw, "a list of [offset, value] pairs of non-negative 63-bit integers")
		return nil, nil
	}
	records, keys := x.recordBuffer[:0], x.keyBuffer[:0]
	for rest := skipSpace(raw[1:]); rest[0] != ']'; {
		var item []byte
		item, rest = cutValue(rest)
		if rest[0] == ',' {
			rest = skipSpace(rest[1:])
		}
		record, key, ok := parseRecord(item)
		if !ok || (key.ID != 0 && x.version == version1) {
			x.wrong("records["+strconv.Itoa(len(records))+"]", item, x.recordForm())
			return nil, nil
		}
		records = append(records, record)
		keys = append(keys, key)
	}
	x.recordBuffer, x.keyBuffer = records, keys
	if !anyKey(keys) {
		return records, nil
	}
	return records, keys
}

func (x *exchangeReader) recordForm() string {
	const pair = "an [offset, value] pair of non-negative 63-bit integers"
	if x.version == version1 {
		return pair + ", since keys need version 2"
	}
	return pair + ", [offset, value, key] with a key from 1, or [offset, value, key, true] for a tombstone"
}

// parseRecord parses [offset, value], [offset, value, key] or [offset, value, key, tombstone].
func parseRecord(item []byte) (record Record, key Key, ok bool) {
	if item[0] != '[' {
		return record, key, false
	}
	comma := []byte(",")
	offsetText, rest, _ := bytes.Cut(item[1:len(item)-1], comma)
	valueText, rest, hasKey := bytes.Cut(rest, comma)
	offset, offsetOK := parseInt(bytes.TrimSpace(offsetText))
	value, valueOK := parseInt(bytes.TrimSpace(valueText))
	if !offsetOK || !valueOK || offset < 0 || value < 0 {
		return record, key, false
	}
	record = Record{Offset: offset, Value: value}
	if !hasKey {
		return record, key, true
	}
	keyText, rest, hasFlag := bytes.Cut(rest, comma)
	id, idOK := parseInt(bytes.TrimSpace(keyText))
	flag := string(bytes.TrimSpace(rest))
	flagOK := !hasFlag || flag == "true" || flag == "false"
	return record, Key{ID: id, Tombstone: flag == "true"}, idOK && id > 0 && flagOK
}
