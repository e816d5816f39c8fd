/* Calls chdir every few milliseconds, and exits with status 1 as soon as that fails. */
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	while (chdir(".") == 0)
		usleep(5000);
	perror("chdir");
	return 1;
}
