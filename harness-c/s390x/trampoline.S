// DUMP_name is the offset of a register in a register dump; src/targets/arch defines it.
// r1 is the scratch register. fN is the first half of vN.

.macro transfer_registers integer_op, multiple_op, vector_op, dump
    lgfi %r1, \dump
    \integer_op %r15, DUMP_SP(%r1)
    \integer_op %r14, DUMP_LINK(%r1)
    \multiple_op %r2, %r13, DUMP_r2(%r1)
    \vector_op %v0, %v15, DUMP_f0(%r1)
    \vector_op %v16, %v31, DUMP_v16(%r1)
.endm

.macro save_registers dump
    transfer_registers stg, stmg, vstm, \dump
.endm

.macro load_registers dump
    transfer_registers lg, lmg, vlm, \dump
.endm

.macro save_control_registers dump
    lgfi %r1, \dump
    stfpc DUMP_fpc(%r1)
    stam %a0, %a1, DUMP_a0(%r1)
.endm

.macro load_control_registers dump
    lgfi %r1, \dump
    lfpc DUMP_fpc(%r1)
    lam %a0, %a1, DUMP_a0(%r1)
.endm

.globl _start, invoke_syscall, call_trampoline, spy
_start:
    aghi %r15, -160
    brasl %r14, start

invoke_syscall:
    lg %r1, 168(%r15)
    svc 0
    br %r14

call_trampoline:
    save_registers REGS_HARNESS
    load_control_registers REGS_CALL_ENTRY
    load_registers REGS_CALL_ENTRY
    lgfi %r1, ENTER_TARGET
    lg %r1, 0(%r1)
    basr %r14, %r1
    save_registers REGS_CALL_EXIT
    save_control_registers REGS_CALL_EXIT
    load_registers REGS_HARNESS
    br %r14

spy:
    save_registers REGS_SPY_ENTRY
    lgfi %r1, REGS_HARNESS
    lg %r15, DUMP_SP(%r1)
    aghi %r15, -160
    brasl %r14, spy_run_copies
    load_registers REGS_SPY_EXIT
    // Poisons the caller-saved registers that a dump lacks.
    lg %r0, DUMP_v16(%r1)
    lam %a2, %a15, DUMP_v16(%r1)
    br %r14
