package engine

import "iter"

// Ring keeps the most recent items of an endless sequence, numbered from 1.
type Ring[T any] struct {
	Limit int
	items []T
	base  uint64 // how many items came before the last Clear
	last  uint64
}

// Push adds an item, in place of the oldest if the ring is full.
func (r *Ring[T]) Push(item T) {
	if len(r.items) < r.Limit {
		r.items = append(r.items, item)
	} else {
		r.items[(r.last-r.base)%uint64(r.Limit)] = item
	}
	r.last++
}

// Last is the number of the newest item.
func (r *Ring[T]) Last() uint64 { return r.last }

// Clear drops all items. The numbering goes on.
func (r *Ring[T]) Clear() { r.items, r.base = nil, r.last }

// Dropped is how many items after number n were pushed out by newer ones.
func (r *Ring[T]) Dropped(n uint64) uint64 {
	n = max(n, r.base)
	return max(r.last-uint64(len(r.items)), n) - n
}

// After yields the items that follow number n, oldest first, with their numbers.
func (r *Ring[T]) After(n uint64) iter.Seq2[uint64, T] {
	return func(yield func(uint64, T) bool) {
		for i := max(n, r.last-uint64(len(r.items))); i < r.last; i++ {
			if !yield(i+1, r.items[(i-r.base)%uint64(r.Limit)]) {
				return
			}
		}
	}
}
