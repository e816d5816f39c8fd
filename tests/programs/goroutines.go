// Writes to /dev/null from many goroutines while the runtime preempts them with signals,
// and prints how many writes failed.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

func main() {
	var failed int64
	var group sync.WaitGroup

	for i := 0; i < 20; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			file, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
			for j := 0; j < 50; j++ {
				if _, err := file.WriteAt([]byte("x"), 0); err != nil {
					atomic.AddInt64(&failed, 1)
				}
			}
			runtime.GC()
		}()
	}
	group.Wait()
	fmt.Println(failed)
}
