// Definitions for i386, which precede each portable C source.

// Linux system call numbers.
#define SYS_READ 3
#define SYS_WRITE 4
#define SYS_EXIT 1
#define SYS_MMAP 192
#define SYS_MPROTECT 125
#define SYS_SIGACTION 174
#define SYS_SIGALTSTACK 186
#define SYS_SETITIMER 104

// The indices of the stack pointer and the program counter in the kernel's ucontext, as an array of words.
#define CONTEXT_SP 12
#define CONTEXT_PC 19

// The entry point of a reproducer: sets the stack pointer, calls `start` and exits with its result.
#define START_ASSEMBLY \
    "mov $" STACK_TOP ", %esp; call start; mov %eax, %ebx; mov $" STRINGIFY(SYS_EXIT) ", %eax; int $0x80"

// The representation of a 16-bit float result.
#define HALF_RESULT_TYPE unsigned short __attribute__((vector_size(16)))
#define HALF_RESULT(bits16) ((half_result){bits16})
