// Appends to a file again and again.
package main

import (
	"fmt"
	"os"
	"time"
)

func save(file *os.File) {
	file.WriteString("entry\n") // SAVES
}

func main() {
	file, _ := os.Create(os.Args[1])
	fmt.Println("ready")
	for range time.Tick(50 * time.Millisecond) {
		save(file)
	}
}
