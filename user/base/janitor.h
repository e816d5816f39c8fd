/* A process that cleans up after its parent, if that dies without having dismissed it. */
#pragma once

#include <sys/types.h>

/* `clean_up` gets a copy of the memory as it is now, and no descriptor. Returns -1 and sets errno.
 */
pid_t janitor_start(void (*clean_up)(const void *context), const void *context);
/* Does nothing unless `*janitor` is above 0, and makes it 0. */
void janitor_dismiss(pid_t *janitor);
