// DUMP_name is the offset of a register in a register dump; src/targets/arch defines it.

.macro transfer_integers direction, dump
    .irp reg, eax, ecx, edx, ebx, ebp, esi, edi
    .ifc \direction, save
    mov %\reg, \dump + DUMP_\reg
    .else
    mov \dump + DUMP_\reg, %\reg
    .endif
    .endr
.endm

.macro save_registers dump
    mov %esp, \dump + DUMP_SP
    transfer_integers save, \dump
    fxsave \dump + DUMP_FXSAVE
.endm

.macro load_registers dump
    fxrstor \dump + DUMP_FXSAVE
    transfer_integers load, \dump
    mov \dump + DUMP_SP, %esp
.endm

.macro save_control_registers dump
    mov %fs, \dump + DUMP_fs
    mov %gs, \dump + DUMP_gs
.endm

.macro load_control_registers dump
    cld
    mov \dump + DUMP_fs, %fs
    mov \dump + DUMP_gs, %gs
.endm

.globl _start, invoke_syscall, call_trampoline, spy
_start:
    call start

invoke_syscall:
    pusha
    mov 36(%esp), %ebx
    mov 40(%esp), %ecx
    mov 44(%esp), %edx
    mov 48(%esp), %esi
    mov 52(%esp), %edi
    mov 56(%esp), %ebp
    mov 60(%esp), %eax
    int $0x80
    mov %eax, 28(%esp)
    popa
    ret

call_trampoline:
    save_registers REGS_HARNESS
    load_control_registers REGS_CALL_ENTRY
    load_registers REGS_CALL_ENTRY
    call *ENTER_TARGET
    save_registers REGS_CALL_EXIT
    save_control_registers REGS_CALL_EXIT
    load_registers REGS_HARNESS
    // DF is still the callee's, and the stack pointer is valid again.
    pushfl
    popl REGS_CALL_EXIT + DUMP_df
    cld
    ret

spy:
    popl REGS_SPY_ENTRY + DUMP_LINK
    save_registers REGS_SPY_ENTRY
    mov REGS_HARNESS + DUMP_SP, %esp
    and $-16, %esp
    call spy_run_copies
    load_registers REGS_SPY_EXIT
    pushl REGS_SPY_EXIT + DUMP_LINK
    ret
