module example.com/disk.v2

go 1.18
