// Package packed stores a long list of integers in few bits each, if neighbours are close to each other. Any integer
// can be stored, and is read back exactly.
package packed

import (
	"math/bits"
	"slices"
)

const (
	// A block stores its lowest value, and each value as the difference from that, in the bits that the largest needs.
	blockSize = 64
	// A page is one allocation without pointers, which the collector need not scan. It starts with two words for each
	// block: the lowest value, and then the position of its first bit and its width.
	pageSize    = 1 << 16
	headerWords = 2 * pageSize / blockSize
	widthBits   = 8
)

// List only grows. The zero List is empty.
type List struct {
	pages [][]uint64
	// open holds the values that do not fill a page yet.
	open []int64
}

// Len is the number of values.
func (l *List) Len() int { return len(l.pages)*pageSize + len(l.open) }

// Add appends a value.
func (l *List) Add(value int64) {
	l.open = append(l.open, value)
	if len(l.open) == pageSize {
		l.pages = append(l.pages, pack(l.open))
		l.open = l.open[:0]
	}
}

// At returns the value at an index.
func (l *List) At(index int) int64 {
	number, i := uint64(index)/pageSize, uint64(index)%pageSize
	if number == uint64(len(l.pages)) {
		return l.open[i]
	}
	page := l.pages[number]
	lowest, layout := page[i/blockSize*2], page[i/blockSize*2+1]
	width := layout % (1 << widthBits)
	position := layout>>widthBits + i%blockSize*width
	word, shift := position/64, position%64
	difference := page[word]>>shift | page[word+1]<<(64-shift)
	return int64(lowest + difference&(1<<width-1))
}

func pack(values []int64) []uint64 {
	var header [headerWords]uint64
	end := uint64(headerWords * 64)
	for b := range pageSize / blockSize {
		block := values[b*blockSize:][:blockSize]
		lowest := slices.Min(block)
		width := uint64(bits.Len64(uint64(slices.Max(block) - lowest)))
		header[2*b], header[2*b+1] = uint64(lowest), end<<widthBits|width
		end += blockSize * width
	}
	page := make([]uint64, end/64+2) // At always reads two words, even for a last block of width zero.
	copy(page, header[:])
	for b := range pageSize / blockSize {
		lowest, position, width := header[2*b], header[2*b+1]>>widthBits, header[2*b+1]%(1<<widthBits)
		for _, value := range values[b*blockSize:][:blockSize] {
			difference := uint64(value) - lowest
			word, shift := position/64, position%64
			page[word] |= difference << shift
			page[word+1] |= difference >> (64 - shift)
			position += width
		}
	}
	return page
}
