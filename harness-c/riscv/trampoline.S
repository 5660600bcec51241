// DUMP_name is the offset of a register in a register dump; src/targets/arch defines it.
// t1 is the scratch register.

#if __riscv_xlen == 64
#define LOAD ld
#define STORE sd
#else
#define LOAD lw
#define STORE sw
#endif

.macro transfer_registers integer_op, float_op, dump
    li t1, \dump
    \integer_op sp, DUMP_SP(t1)
    \integer_op ra, DUMP_LINK(t1)
    .irp reg, gp,tp,t0,t2,s0,s1,a0,a1,a2,a3,a4,a5,a6,a7,s2,s3,s4,s5,s6,s7,s8,s9,s10,s11,t3,t4,t5,t6
    \integer_op \reg, DUMP_\reg(t1)
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \float_op ft\n, DUMP_ft\n(t1)
    \float_op fs\n, DUMP_fs\n(t1)
    .endr
    .irp n, 0,1,2,3,4,5,6,7
    \float_op fa\n, DUMP_fa\n(t1)
    .endr
.endm

.macro save_registers dump
    transfer_registers STORE, fsd, \dump
.endm

.macro load_registers dump
    transfer_registers LOAD, fld, \dump
.endm

.macro save_control_registers dump
    li t1, \dump
    frrm t0
    sw t0, DUMP_frm(t1)
.endm

.macro load_control_registers dump
    li t1, \dump
    lw t0, DUMP_frm(t1)
    fsrm t0
.endm

.globl _start, invoke_syscall, call_trampoline, spy
_start:
    call start

invoke_syscall:
    mv a7, a6
    ecall
    ret

call_trampoline:
    save_registers REGS_HARNESS
    load_control_registers REGS_CALL_ENTRY
    load_registers REGS_CALL_ENTRY
    li t1, ENTER_TARGET
    LOAD t1, 0(t1)
    jalr t1
    save_registers REGS_CALL_EXIT
    save_control_registers REGS_CALL_EXIT
    load_registers REGS_HARNESS
    ret

spy:
    save_registers REGS_SPY_ENTRY
    li t1, REGS_HARNESS
    LOAD sp, DUMP_SP(t1)
    call spy_run_copies
    load_registers REGS_SPY_EXIT
    ret
