package kafkaconf

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

const propertySpace = " \t\f"

// property is an entry exactly as java.util.Properties loads it.
type property struct {
	key, value string
	line       int
}

func parseProperties(file, text string) ([]property, error) {
	var properties []property
	for _, l := range logicalLines(text) {
		rawKey, rawValue := splitEntry(l.text)
		if strings.ContainsRune(rawKey, 0) {
			return nil, errorAt(file, l.number, "this key has a NUL byte; save the file as UTF-8 text")
		}
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, errorAt(file, l.number, `\u must be followed by four hex digits; write a backslash as \\`)
		}
		properties = append(properties, property{key, value, l.number})
	}
	return properties, nil
}

type logicalLine struct {
	text   string
	number int
}

// logicalLines drops comments and blank lines, and joins each line that ends in a backslash to the next.
func logicalLines(text string) []logicalLine {
	var lines []logicalLine
	var joined strings.Builder
	first := 0
	for number := 1; text != ""; number++ {
		var line, ending string
		line, ending, text = cutLine(text)
		line = strings.TrimLeft(line, propertySpace)
		if joined.Len() == 0 {
			if line == "" || line[0] == '#' || line[0] == '!' {
				continue
			}
			first = number
		}
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		continued := backslashes%2 == 1
		if continued {
			line = line[:len(line)-1]
		}
		joined.WriteString(line)
		// Java makes an entry with an empty key of a lone backslash at the very end, unless CRLF follows it.
		atEnd := text == "" && (joined.Len() > 0 || ending != "\r\n")
		if !continued || atEnd {
			lines = append(lines, logicalLine{joined.String(), first})
			joined.Reset()
		}
	}
	return lines
}

func splitLines(text string) []string {
	var lines []string
	for text != "" {
		var line string
		line, _, text = cutLine(text)
		lines = append(lines, line)
	}
	return lines
}

func cutLine(text string) (line, ending, rest string) {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, "", ""
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end], "\r\n", text[end+2:]
	default:
		return text[:end], text[end : end+1], text[end+1:]
	}
}

func splitEntry(line string) (key, value string) {
	end := 0
	for end < len(line) && !strings.ContainsRune("=:"+propertySpace, rune(line[end])) {
		if line[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(line))
	value = strings.TrimLeft(line[end:], propertySpace)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], propertySpace)
	}
	return line[:end], value
}

// unescape works in UTF-16, as Java does, so that two \u escapes can form one character.
func unescape(raw string) (string, bool) {
	if !strings.Contains(raw, `\`) {
		return raw, true
	}
	in := []rune(raw)
	var out []uint16
	for i := 0; i < len(in); i++ {
		r := in[i]
		if r == '\\' && i+1 < len(in) {
			i++
			r = in[i]
			if r == 'u' {
				digits := in[i+1 : min(i+5, len(in))]
				unit, err := strconv.ParseUint(string(digits), 16, 16)
				if err != nil || len(digits) < 4 {
					return "", false
				}
				out = append(out, uint16(unit))
				i += 4
				continue
			}
			if at := strings.IndexRune("tnfr", r); at >= 0 {
				r = rune("\t\n\f\r"[at])
			}
		}
		out = utf16.AppendRune(out, r)
	}
	return string(utf16.Decode(out)), true
}
