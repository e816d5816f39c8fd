/* Saves the working directory in a file, and puts it back. An image need not have tar. */
#pragma once

#include "base/error.h"

/* `excluded` is an absolute path, or NULL. */
int saved_directory_write(int fd, const char *excluded, struct error *err);
/* Over the files that are there. */
int saved_directory_restore(int fd, struct error *err);
