// The programs of the test pods: "idle", "database", and "shop PORT DATABASE".
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func database() {
	listener, err := net.Listen("tcp", ":5432")
	for err == nil {
		var client net.Conn
		if client, err = listener.Accept(); err == nil {
			fmt.Fprintln(client, "3 orders")
			client.Close()
		}
	}
	log.Fatal(err)
}

func orders() error {
	connection, err := net.DialTimeout("tcp", os.Args[3], time.Second)
	if err != nil {
		return err
	}
	defer connection.Close()
	_, err = io.ReadAll(connection)
	return err
}

func work() error {
	return os.Chdir(".")
}

func route(path string, handle func() error) {
	http.HandleFunc(path, func(reply http.ResponseWriter, _ *http.Request) {
		if err := handle(); err != nil {
			http.Error(reply, err.Error(), http.StatusInternalServerError)
		}
	})
}

func main() {
	switch os.Args[1] {
	case "idle":
		for {
			time.Sleep(time.Hour)
		}
	case "database":
		database()
	case "shop":
		route("/health", func() error { return nil })
		route("/orders", orders)
		route("/work", work)
		log.Fatal(http.ListenAndServe(":"+os.Args[2], nil))
	}
}
