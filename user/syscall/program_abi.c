#include "syscall/program_abi.h"

#include "base/file.h"

#include <elf.h>
#include <unistd.h>

enum abi program_abi(pid_t pid)
{
	AUTO_FREE char *link = xformat("/proc/%d/exe", pid);
	AUTO_FD int program = open(link, O_RDONLY | O_CLOEXEC);
	Elf32_Ehdr header;

	if (read(program, &header, sizeof(header)) != sizeof(header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS32)
		return ABI_64;
	return header.e_machine == EM_386      ? ABI_32
	       : header.e_machine == EM_X86_64 ? ABI_X32
					       : ABI_COUNT;
}
