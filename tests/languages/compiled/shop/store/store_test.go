package store

import "testing"

func TestLoad(*testing.T) { Inlined(nil) }
