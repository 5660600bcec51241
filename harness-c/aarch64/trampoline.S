// DUMP_name is the offset of a register in a register dump; src/targets/arch defines it.
// x16, which any call may clobber, is the scratch register.

.macro transfer_registers op
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,17,18,19,20,21,22,23,24,25,26,27,28,29
    \op x\n, [x16, #DUMP_x\n]
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op q\n, [x16, #DUMP_v\n]
    .endr
    \op x30, [x16, #DUMP_LINK]
.endm

.macro save_registers dump
    ldr x16, =\dump
    transfer_registers str
    mov x0, sp
    str x0, [x16, #DUMP_SP]
.endm

.macro load_registers dump
    ldr x16, =\dump
    ldr x0, [x16, #DUMP_SP]
    mov sp, x0
    transfer_registers ldr
.endm

.macro save_control_registers dump
    ldr x16, =\dump
    mrs x0, fpcr
    str x0, [x16, #DUMP_fpcr]
    mrs x0, tpidr_el0
    str x0, [x16, #DUMP_tpidr_el0]
.endm

.macro load_control_registers dump
    ldr x16, =\dump
    ldr x0, [x16, #DUMP_fpcr]
    msr fpcr, x0
    ldr x0, [x16, #DUMP_tpidr_el0]
    msr tpidr_el0, x0
.endm

.globl _start, invoke_syscall, call_trampoline, spy
_start:
    bl start

invoke_syscall:
    mov x8, x6
    svc #0
    ret

call_trampoline:
    save_registers REGS_HARNESS
    load_control_registers REGS_CALL_ENTRY
    load_registers REGS_CALL_ENTRY
    ldr x16, =ENTER_TARGET
    ldr x16, [x16]
    blr x16
    save_registers REGS_CALL_EXIT
    save_control_registers REGS_CALL_EXIT
    load_registers REGS_HARNESS
    ret

spy:
    save_registers REGS_SPY_ENTRY
    ldr x16, =REGS_HARNESS
    ldr x16, [x16, #DUMP_SP]
    mov sp, x16
    bl spy_run_copies
    load_registers REGS_SPY_EXIT
    ret
