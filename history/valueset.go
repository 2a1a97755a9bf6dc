package history

// valueSet is a set of values that takes about a bit for each when they are consecutive.
type valueSet map[int64]uint64

func (s valueSet) has(value int64) bool { return s[value>>6]&(1<<(value&63)) != 0 }

// add reports whether value is new.
func (s valueSet) add(value int64) bool {
	word := s[value>>6]
	bit := uint64(1) << (value & 63)
	s[value>>6] = word | bit
	return word&bit == 0
}
