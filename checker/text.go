package checker

import "strings"

// sentence ends text from elsewhere with a full stop. Its first word may be a name, so the case stays.
func sentence(words string) string { return strings.TrimRight(words, ". \n") + "." }
