package main

import (
	"sync"
	"time"

	"shop/store"
)

var group sync.WaitGroup

func wander() {
	for i := 0; i < 5; i++ {
		time.Sleep(time.Millisecond)
		store.Inlined(nil)
	}
	group.Done()
}

// The stack is moved as it grows.
func descend(depth int) byte {
	var padding [8192]byte
	if depth == 0 {
		store.Inlined(nil)
		return 0
	}
	padding[depth] = descend(depth - 1)
	return padding[depth/2]
}

func main() {
	store.InlinedTwice(nil)
	store.Generic(1)
	store.ThroughLibrary()
	descend(5)
	group.Add(8)
	for i := 0; i < 8; i++ {
		go wander()
	}
	group.Wait()
}
