// Asks a server again and again. Usage: asker PORT TIMEOUT
package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"time"
)

func ask(address string, timeout time.Duration) error {
	connection, err := net.DialTimeout("tcp", address, timeout) // CONNECTS
	if err != nil {
		return err
	}
	defer connection.Close()
	for ; err == nil; time.Sleep(20 * time.Millisecond) {
		if timeout > 0 {
			connection.SetDeadline(time.Now().Add(timeout))
		}
		if _, err = connection.Write([]byte("?")); err == nil { // SENDS
			_, err = connection.Read(make([]byte, 1)) // RECEIVES
		}
	}
	return err
}

func main() {
	timeout, _ := time.ParseDuration(os.Args[2] + "s")
	fmt.Println("ready")
	for range time.Tick(50 * time.Millisecond) {
		log.Print(ask("127.0.0.1:"+os.Args[1], timeout))
	}
}
