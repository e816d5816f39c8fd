# The http step. The library has no pkg-config file.
LDLIBS += -lhttp_parser
