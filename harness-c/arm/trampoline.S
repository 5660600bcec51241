// DUMP_name is the offset of a register in a register dump; src/targets/arch defines it.
// r12, which any call may clobber, is the scratch register.

.macro transfer_registers integer_op, float_op, dump
    ldr r12, =\dump
    \integer_op sp, [r12, #DUMP_SP]
    \integer_op lr, [r12, #DUMP_LINK]
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \integer_op r\n, [r12, #DUMP_r\n]
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \float_op d\n, [r12, #DUMP_d\n]
    .endr
.endm

.macro save_registers dump
    transfer_registers str, vstr, \dump
.endm

.macro load_registers dump
    transfer_registers ldr, vldr, \dump
.endm

.macro save_control_registers dump
    ldr r12, =\dump
    vmrs r0, fpscr
    str r0, [r12, #DUMP_fpscr]
.endm

.macro load_control_registers dump
    ldr r12, =\dump
    ldr r0, [r12, #DUMP_fpscr]
    vmsr fpscr, r0
.endm

.globl _start, invoke_syscall, call_trampoline, spy
_start:
    bl start

invoke_syscall:
    push {r4, r5, r7, lr}
    ldr r4, [sp, #16]
    ldr r5, [sp, #20]
    ldr r7, [sp, #24]
    svc #0
    pop {r4, r5, r7, pc}

call_trampoline:
    save_registers REGS_HARNESS
    load_control_registers REGS_CALL_ENTRY
    load_registers REGS_CALL_ENTRY
    ldr r12, =ENTER_TARGET
    ldr r12, [r12]
    blx r12
    save_registers REGS_CALL_EXIT
    save_control_registers REGS_CALL_EXIT
    load_registers REGS_HARNESS
    bx lr

spy:
    save_registers REGS_SPY_ENTRY
    ldr r12, =REGS_HARNESS
    ldr sp, [r12, #DUMP_SP]
    bl spy_run_copies
    load_registers REGS_SPY_EXIT
    bx lr
