package disk

import "os"

func Open(name func() string) {
	os.Open(name())
}
