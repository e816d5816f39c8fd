module shop

go 1.18

require example.com/disk.v2 v0.1.0

replace example.com/disk.v2 => ./disk
