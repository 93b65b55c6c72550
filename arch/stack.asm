%include "arch/asm.inc"

FUNCTION call_on_stack
    push rbp
    mov rbp, rsp
    mov rsp, rdx
    mov rax, rdi
    mov rdi, rsi
    call rax
    leave
    ret
