package text

import (
	"regexp"
	"strings"
)

// markup matches what could start markup inside a line, GitHub's bare links, mentions and emoji included.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#@!]|:\\S|(?i:www)\\.")

// Markdown escapes text that never starts a line.
func Markdown(s string) string {
	return markup.ReplaceAllStringFunc(Plain(s), func(found string) string {
		switch {
		case strings.HasPrefix(found, ":"):
			return `\:` + Markdown(found[1:])
		case strings.HasSuffix(found, "."):
			return strings.TrimSuffix(found, ".") + `\.`
		}
		return `\` + found
	})
}
