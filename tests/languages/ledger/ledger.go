// Adds an entry to a ledger and writes a report, with three defects unless it is "careful".
package main

import (
	"fmt"
	"log"
	"os"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func readEntries() string {
	text, _ := os.ReadFile("entries") // swallowed
	return string(text)
}

func replace(name, text string) {
	file, err := os.Create(name + ".new")
	check(err)
	_, err = file.WriteString(text)
	check(err)
	check(file.Sync())
	check(file.Close())
	check(os.Rename(name+".new", name))
}

func main() {
	if os.Args[1] == "careful" {
		old, err := os.ReadFile("entries")
		check(err)
		replace("entries", string(old)+"new\n")
		replace("report", fmt.Sprintln(len(old), "bytes"))
		return
	}
	entries := readEntries() + "new\n"
	check(os.WriteFile("entries", []byte(entries), 0o644))                     // truncates
	os.WriteFile("report", []byte(fmt.Sprintln(len(entries), "bytes")), 0o644) // unchecked
}
