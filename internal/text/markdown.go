package text

import "regexp"

// markup matches what could start markup inside a line, GitHub's bare links, mentions and emoji included.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#@!]|:\\S|(?i:www)\\.")

// Markdown escapes text that never starts a line.
func Markdown(words string) string {
	return markup.ReplaceAllStringFunc(Plain(words), func(found string) string {
		switch {
		case len(found) > 1 && found[0] == ':':
			return `\:` + Markdown(found[1:])
		case len(found) > 1:
			return found[:len(found)-1] + `\.`
		}
		return `\` + found
	})
}
