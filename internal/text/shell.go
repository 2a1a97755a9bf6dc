package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

var bareWord = regexp.MustCompile(`^[A-Za-z0-9_./:@%+,-]+$`)

// Shell returns a command line that a shell splits into exactly these arguments.
func Shell(argv ...string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quote(arg)
	}
	return strings.Join(words, " ")
}

func quote(arg string) string {
	switch {
	case bareWord.MatchString(arg):
		return arg
	case utf8.ValidString(arg) && !strings.ContainsFunc(arg, unprintable):
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	// Only the $'...' form can stand for a control character without containing one.
	var escaped strings.Builder
	for _, b := range []byte(arg) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}
