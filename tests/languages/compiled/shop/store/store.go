// Package store opens the file "missing", and prints the callers that Go itself sees.
package store

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	disk "example.com/disk.v2"
)

//go:noinline
func name() string {
	addresses := make([]uintptr, 64)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(2, addresses)])
	words := []string{"callers"}
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		words = append(words, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
	}
	fmt.Println(strings.Join(words, " "))
	return "missing"
}

type Shelf struct{}

//go:noinline
func (*Shelf) Load() {
	os.Open(name())
}

func Inlined(shelf *Shelf) { shelf.Load() }

func InlinedTwice(shelf *Shelf) { Inlined(shelf) }

//go:noinline
func Generic[T any](T) {
	os.Open(name())
}

func ThroughLibrary() { disk.Open(name) }
