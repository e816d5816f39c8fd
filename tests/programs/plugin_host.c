/* A dynamic program whose first act is to load a library. Prints whether that worked. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
	puts(dlopen("libm.so.6", RTLD_NOW) ? "loaded" : "not loaded");
	return 0;
}
