; The way into the user's code and out of it. Both get its struct own_state in RDI.

%include "arch/asm.inc"

RFLAGS_QUIET equ 0x2
RFLAGS_IF    equ 0x200

struc state
    .exit:       resq 1
    .entry:      resq 1
    .stack:      resq 1
    .our_stack:  resq 1
    .passes:     resq 1
    .rdi:        resq 1
    .others:     resq 14
endstruc

%define OTHERS rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15

%macro LOAD 1-*
  %assign slot 0
  %rep %0
    mov %1, [rdi + state.others + 8 * slot]
    %assign slot slot + 1
    %rotate 1
  %endrep
%endmacro

%macro STORE 1-*
  %assign slot 0
  %rep %0
    mov [rdi + state.others + 8 * slot], %1
    %assign slot slot + 1
    %rotate 1
  %endrep
%endmacro

align 64
FUNCTION own_code_enter
    push RFLAGS_QUIET | RFLAGS_IF       ; ring 3 cannot change IF, and has it set already
    popfq
    mov [rdi + state.our_stack], rsp
    mov rsp, [rdi + state.stack]
    push qword [rdi + state.entry]
    add rsp, 8
    LOAD OTHERS
    mov rdi, [rdi + state.rdi]
    jmp [rsp - 8]

align 64
FUNCTION own_code_exit
    STORE OTHERS
    mov rsp, [rdi + state.our_stack]
    push RFLAGS_QUIET
    popfq
    ret
