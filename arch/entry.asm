; Exception, NMI and interrupt entry, and unwinding. Only an exception that was asked for resumes.

%include "arch/entry.inc"

extern exception_dispatch

; #DF, #TS, #NP, #SS, #GP, #PF and #AC (SDM 3A table 6-1), #CP and #VC (Linux's trapnr.h), and
; AMD's #SX.
%define VECTORS_WITH_ERROR_CODE (1 << 8 | 11111b << 10 | 1 << 17 | 1 << 21 | 1 << 29 | 1 << 30)

%define VECTORS_TO_STEP_OVER (1 << 6 | 1 << 14) ; #UD and #PF

; Saves three registers and does what window_write_on_entry() asked for. The LBR logs only taken
; branches, so it does not see the test.
%macro BEGIN_HANDLER 0
    push rax
    push rcx
    push rdx
    mov ecx, [gs:state.entry_msr]
    jrcxz %%written
    mov dword [gs:state.entry_msr], 0   ; or a write that faults would come back here for ever
    LOAD_MSR_VALUE gs:state.entry_value
    wrmsr
    mov [gs:state.entry_msr], ecx
%%written:
    cld
%endmacro

align EXCEPTION_STUB_SIZE
FUNCTION exception_stubs
%assign vector 0
%rep 32
    align EXCEPTION_STUB_SIZE, int3
  %if !(VECTORS_WITH_ERROR_CODE >> vector & 1)
    push 0
  %endif
    BEGIN_HANDLER
    push vector
    jmp exception_entry
  %assign vector vector + 1
%endrep

exception_entry:
    cmp qword [gs:state.faults_to_step_over], 0
    jne .step_over
.dispatch:
    mov rdi, rsp                        ; struct exception_frame; its size keeps the alignment
    call exception_dispatch wrt ..plt
.step_over:
    mov eax, VECTORS_TO_STEP_OVER
    mov rcx, [rsp + frame.vector]
    bt eax, ecx
    jnc .dispatch
    test byte [rsp + frame.cs], 3
    jz .dispatch
    dec qword [gs:state.faults_to_step_over]
    add qword [rsp + frame.rip], 2
    pop rdx                             ; the vector
    pop rdx
    pop rcx
    pop rax
    add rsp, 8                          ; the error code
    iretq

align 64
FUNCTION nmi_entry
    BEGIN_HANDLER
    push rsi
    push rdi
    push r8
    push r9
    push r10
    push r11
    inc qword [gs:state.nmi_count]
    mov rcx, [gs:state.nmi_handler]
    jrcxz .handled
    mov rdi, [gs:state.nmi_context]
    lea rsi, [rsp + 9 * 8]
    call rcx
.handled:
    pop r11
    pop r10
    pop r9
    pop r8
    pop rdi
    pop rsi
    pop rdx
    pop rcx
    pop rax
    iretq

; Every maskable interrupt. It returns with interrupts off, so each STI admits one at most, and it
; leaves the EOI to whoever asked for the interrupt.
FUNCTION interrupt_entry
    and qword [rsp + 16], ~RFLAGS_IF
FUNCTION interrupt_return_site
    iretq

FUNCTION interrupt_as_fault
    push 0
    BEGIN_HANDLER
    push VECTOR_ANY_INTERRUPT
    jmp exception_entry

FUNCTION catch_faults
    BEGIN_CATCH .caught
    mov rax, rdi
    mov rdi, rsi
    call rax
    xor eax, eax
.caught:
    END_CATCH
    ret

FUNCTION catch_faults_on_stack
    push rbp
    mov rbp, rsp
    mov rsp, rdx
    call catch_faults
    leave
    ret

; Leaves NMIs blocked if they are.
FUNCTION unwind
    mov rsp, rdi
    mov rax, rsi
    jmp [rsp]

; Unblocks NMIs, and reloads SS, which an exception from ring 3 leaves null.
FUNCTION unwind_by_iret
    mov rax, rsi
    push SELECTOR_KERNEL_DATA
    push rdi
    push RFLAGS_QUIET
    push SELECTOR_KERNEL_CODE
    push qword [rdi]
    iretq
