#include <algorithm>
#include <fcntl.h>

#define INLINE inline __attribute__((always_inline))

namespace
{
INLINE int attempt(const char *name)
{
	return open(name, O_RDONLY); // attempt
}
} // namespace

namespace shop
{
struct Shelf {
	int total = 0;

	INLINE void operator()(const char *name)
	{
		total += attempt(name); // call
	}
};

__attribute__((noinline)) int load(char **names, int count)
{
	return std::for_each(names, names + count, Shelf()).total; // load
}
} // namespace shop

int main(int argc, char **argv)
{
	return shop::load(argv + 1, argc - 1) == 0; // main
}
