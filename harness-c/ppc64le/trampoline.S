// DUMP_name is the offset of a register in a register dump; src/targets/arch defines it.
// r0 and r11 are the scratch registers.
// DUMP_cr2 is the slot of the whole condition register.
.abiversion 2

.macro load_address address
    lis 11, (\address)@h
    ori 11, 11, (\address)@l
.endm

.macro transfer_registers integer_op, float_op, vector_op
    \integer_op 1, DUMP_SP(11)
    \integer_op 2, DUMP_TOC(11)
    .irp n, 3,4,5,6,7,8,9,10,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \integer_op \n, DUMP_r\n(11)
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \float_op \n, DUMP_f\n(11)
    li 0, DUMP_v\n
    \vector_op \n, 11, 0
    .endr
.endm

.macro save_registers dump
    load_address \dump
    transfer_registers std, stfd, stvx
    mflr 0
    std 0, DUMP_LINK(11)
.endm

.macro load_registers dump
    load_address \dump
    transfer_registers ld, lfd, lvx
    ld 0, DUMP_LINK(11)
    mtlr 0
.endm

.macro save_control_registers dump
    load_address \dump
    mffs 0
    stfd 0, DUMP_fpscr(11)
    mfcr 0
    stw 0, DUMP_cr2(11)
.endm

.macro load_control_registers dump
    load_address \dump
    lfd 0, DUMP_fpscr(11)
    mtfsf 0xff, 0
    lwz 0, DUMP_cr2(11)
    mtcr 0
.endm

.globl _start, invoke_syscall, call_trampoline, spy
_start:
    stdu 1, -64(1)
    load_address start
    mr 12, 11
    mtctr 12
    bctrl

invoke_syscall:
    mr 0, 9
    sc
    bnslr
    neg 3, 3
    blr

call_trampoline:
    save_registers REGS_HARNESS
    save_control_registers REGS_HARNESS
    load_control_registers REGS_CALL_ENTRY
    load_registers REGS_CALL_ENTRY
    load_address ENTER_TARGET
    ld 0, 0(11)
    mtctr 0
    bctrl
    save_registers REGS_CALL_EXIT
    save_control_registers REGS_CALL_EXIT
    load_control_registers REGS_HARNESS
    load_registers REGS_HARNESS
    blr

spy:
    save_registers REGS_SPY_ENTRY
    load_address REGS_HARNESS
    ld 1, DUMP_SP(11)
    ld 2, DUMP_TOC(11)
    stdu 1, -64(1)
    bl spy_run_copies
    nop
    load_registers REGS_SPY_EXIT
    // Poisons the caller-saved registers that a dump lacks: CTR, XER, and the CR fields 0, 1 and 5 to 7.
    ld 0, DUMP_v0(11)
    mtctr 0
    mtxer 0
    mtcrf 0xc7, 0
    blr
