; tests/user/sweep_run.h describes this.

%include "arch/asm.inc"

COMMON_ROUNDS equ 96
COSTLY_ROUNDS equ 4
LINE          equ 64

align 64
FUNCTION sweep_workload
    rdtsc                           ; a predictor would learn a fixed sequence
    lea r8d, [rax + 1]
    lea r9, [rel .callee]
    mov r10d, 3
    mov ecx, COMMON_ROUNDS
.common:
    mov rax, [rsi + rcx * 8]
    mov [rsi + 16 * LINE], cl
    add rax, [rsi + 16 * LINE]      ; wider than the store, which cannot be forwarded
    add rax, [rsi + 18 * LINE - 4]  ; a load and a store that split a line
    mov [rsi + 20 * LINE - 4], rax
    xor edx, edx
    div r10
    call .callee
    call r9
    imul r8d, r8d, 69069
    add r8d, 1
    js .heads
    jmp .heads
.heads:
    dec ecx
    jnz .common

    mov ecx, COSTLY_ROUNDS
.costly:
    clflush [rsi + 32 * LINE]
    clflush [rsi + 40 * LINE]
    mfence
    mov rax, [rsi + 32 * LINE]      ; a read and a read for ownership that miss every cache
    lock inc qword [rsi + 40 * LINE]
    dec ecx
    jnz .costly

    test rdi, rdi
    jz .callee
    xorps xmm0, xmm0                ; zeros raise no exception, whatever MXCSR masks
    addss xmm0, xmm0
    addsd xmm0, xmm0
    mulps xmm0, xmm0
    mulpd xmm0, xmm0
.callee:
    ret
