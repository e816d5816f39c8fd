# The demangler of Rust and C++ names.

LDLIBS += -liberty
