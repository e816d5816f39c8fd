/*
 * The code that maps the shim into a program that cannot preload it. A tracer copies it so that its
 * second instruction lies at the program's entry point. It maps the shim's file and jumps back to
 * its first instruction, which makes the call SHIM_MARK_MAPPED. During that call the tracer puts
 * the program's own code back, so the program goes on at its entry point.
 *
 * The one register that matters there is the call's third argument. On arm64, the tracer must make
 * that the call's result.
 */
#include "shim_abi.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define TEXT(value) #value
#define NUMBER(value) TEXT(value)
#define PROTECTION NUMBER(PROT_READ | PROT_WRITE | PROT_EXEC)
#define FLAGS NUMBER(MAP_PRIVATE | MAP_FIXED_NOREPLACE)

/* clang-format off */
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	".type shim_entry, %object\n"
	"shim_entry:\n"
#ifdef __x86_64__
	"	syscall\n"
	"	mov %rdx, %r12\n"
	"	mov $" NUMBER(SYS_openat) ", %eax\n"
	"	mov $" NUMBER(AT_FDCWD) ", %rdi\n"
	"	lea 3f(%rip), %rsi\n"
	"	xor %edx, %edx\n"
	"	syscall\n"
	"	mov %rax, %r8\n"
	"	mov $" NUMBER(SYS_mmap) ", %eax\n"
	"	mov 1f(%rip), %rdi\n"
	"	mov 2f(%rip), %rsi\n"
	"	mov $(" PROTECTION "), %edx\n"
	"	mov $(" FLAGS "), %r10d\n"
	"	xor %r9d, %r9d\n"
	"	syscall\n"
	"	mov %rax, %rsi\n"
	"	mov $" NUMBER(SYS_close) ", %eax\n"
	"	mov %r8, %rdi\n"
	"	syscall\n"
	"	mov $" NUMBER(SYS_sched_get_priority_min) ", %eax\n"
	"	mov $" NUMBER(SHIM_MARK_MAPPED) ", %edi\n"
	"	mov %r12, %rdx\n"
	"	jmp shim_entry\n"
#else
	"	svc #0\n"
	"	mov x9, x0\n"
	"	mov x8, #" NUMBER(SYS_openat) "\n"
	"	mov x0, #" NUMBER(AT_FDCWD) "\n"
	"	adr x1, 3f\n"
	"	mov x2, #0\n"
	"	svc #0\n"
	"	mov x4, x0\n"
	"	mov x8, #" NUMBER(SYS_mmap) "\n"
	"	ldr x0, 1f\n"
	"	ldr x1, 2f\n"
	"	mov x2, #(" PROTECTION ")\n"
	"	movz x3, #((" FLAGS ") & 0xffff)\n"
	"	movk x3, #((" FLAGS ") >> 16), lsl #16\n"
	"	mov x5, #0\n"
	"	svc #0\n"
	"	mov x1, x0\n"
	"	mov x8, #" NUMBER(SYS_close) "\n"
	"	mov x0, x4\n"
	"	svc #0\n"
	"	mov x8, #" NUMBER(SYS_sched_get_priority_min) "\n"
	"	movz x0, #(" NUMBER(SHIM_MARK_MAPPED) " & 0xffff)\n"
	"	movk x0, #(" NUMBER(SHIM_MARK_MAPPED) " >> 16), lsl #16\n"
	"	mov x2, x9\n"
	"	b shim_entry\n"
#endif
	/* struct shim_entry_arguments */
	"1:	.skip 8\n"
	"2:	.skip 8\n"
	"3:	.skip 32\n"
	".size shim_entry, . - shim_entry\n"
	".popsection\n");
/* clang-format on */
