// Definitions for s390x, which precede each portable C source.

// Linux system call numbers.
#define SYS_READ 3
#define SYS_WRITE 4
#define SYS_EXIT 1
#define SYS_MMAP 90
#define SYS_MPROTECT 125
#define SYS_SIGACTION 174
#define SYS_SIGALTSTACK 186
#define SYS_SETITIMER 104

// The entry point of a reproducer: sets the stack pointer, calls `start` and exits with its result.
#define START_ASSEMBLY \
    "larl %r15, " STACK_TOP "; brasl %r14, start; svc " STRINGIFY(SYS_EXIT)

// The representation of a 16-bit float result.
#define HALF_RESULT_TYPE float
#define HALF_RESULT(bits16) ((float_bits){.bits = (bits16) << 16}.value)

// SYS_MMAP takes the address of an array of its six arguments.
#define MMAP_TAKES_ARRAY
