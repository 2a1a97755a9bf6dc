package packed

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestEveryValueIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, valueAt := range map[string]func(i int) int64{
		"equal":       func(int) int64 { return -1 },
		"consecutive": func(i int) int64 { return 1<<40 + int64(i) },
		"extreme":     func(i int) int64 { return []int64{math.MinInt64, math.MaxInt64, 0}[i%3] },
		"every width": func(i int) int64 { return int64(random.Uint64()>>(i/blockSize%65)) - 7 },
	} {
		var list List
		var want []int64
		for i := range 2*pageSize + 100 {
			want = append(want, valueAt(i))
			list.Add(want[i])
		}
		if list.Len() != len(want) {
			t.Fatalf("%s: the length is %d, want %d", name, list.Len(), len(want))
		}
		for i, value := range want {
			if got := list.At(i); got != value {
				t.Fatalf("%s: at %d got %d, want %d", name, i, got, value)
			}
		}
	}
}

func TestConsecutiveValuesTakeAByteEach(t *testing.T) {
	var list List
	for i := range pageSize {
		list.Add(1<<50 + int64(i))
	}
	if bytes := 8 * len(list.pages[0]); bytes > pageSize+16 {
		t.Errorf("%d values take %d bytes", pageSize, bytes)
	}
}
