// Definitions for x86_64, which precede each portable C source.

// Linux system call numbers.
#define SYS_READ 0
#define SYS_WRITE 1
#define SYS_EXIT 60
#define SYS_MMAP 9
#define SYS_MPROTECT 10
#define SYS_SIGACTION 13
#define SYS_SIGALTSTACK 131
#define SYS_SETITIMER 38

// The indices of the stack pointer and the program counter in the kernel's ucontext, as an array of words.
#define CONTEXT_SP 20
#define CONTEXT_PC 21

// The entry point of a reproducer: sets the stack pointer, calls `start` and exits with its result.
#define START_ASSEMBLY \
    "lea " STACK_TOP "(%rip), %rsp; call start; mov %eax, %edi; mov $" STRINGIFY(SYS_EXIT) ", %eax; syscall"

// The representation of a 16-bit float result.
#define HALF_RESULT_TYPE unsigned short __attribute__((vector_size(16)))
#define HALF_RESULT(bits16) ((half_result){bits16})

// qemu-x86_64 7.2 calls a signal handler with a misaligned stack.
#define SIGNAL_HANDLER_ATTRIBUTES __attribute__((force_align_arg_pointer))

// The calling convention of a Windows entry point.
#define WINDOWS_ABI __attribute__((ms_abi))
