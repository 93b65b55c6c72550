; The assembly's view of arch/entry.h, arch/call.h and arch/descriptors.h.

%include "arch/asm.inc"

SELECTOR_KERNEL_CODE equ 0xfd0
SELECTOR_KERNEL_DATA equ 0xfd8
EXCEPTION_STUB_SIZE  equ 128
VECTOR_ANY_INTERRUPT equ 32
RFLAGS_IF            equ 0x200
RFLAGS_QUIET         equ 0x2        ; interrupts off; bit 1 is always set

struc state
    .window:        resq 1
    .catcher:       resq 1
    .try_catcher:   resq 1
    .nmi_handler:   resq 1
    .nmi_context:   resq 1
    .nmi_count:     resq 1
    .entry_msr:     resq 1
    .entry_value:   resq 1
    .user_stack:    resq 1
    .user_exit_end: resq 1
    .msr_log:       resq 1
    .faults_to_step_over: resq 1
    .user_rflags:   resq 1
endstruc

struc frame                         ; the start of struct exception_frame
    .vector:     resq 1
    .saved:      resq 3
    .error_code: resq 1
    .rip:        resq 1
    .cs:         resq 1
endstruc

struc request                       ; struct call
    .workload:    resq 1
    .argument:    resq 1
    .ring:        resq 1
    .gate_msr:    resq 1
    .gate_open:   resq 1
    .gate_closed: resq 1
    .result:      resq 1
endstruc

; Saves the registers that C expects to keep, and RDI. A fault then resumes at the given label with
; the fault in RAX and the stack as it is after this macro, which leaves it aligned for a call.
%macro BEGIN_CATCH 1
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    push rdi
    push qword [gs:state.catcher]
    lea rax, [%1]
    push rax
    mov [gs:state.catcher], rsp
%endmacro

; Takes no branch, and brings RDI back too.
%macro END_CATCH 0
    add rsp, 8
    pop qword [gs:state.catcher]
    pop rdi
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
%endmacro

; Loads EDX:EAX from a quadword in memory.
%macro LOAD_MSR_VALUE 1
    mov eax, [%1]
    mov edx, [%1 + 4]
%endmacro
