; The measured stretch: open the gate, run the workload, close the gate. For a given ring, the
; instructions around the workload are the same every time.

%include "arch/entry.inc"

FUNCTION enter_workload
    BEGIN_CATCH workload_ended
    mov r8, rsi
    mov rsi, rdx
    mov r9d, [rdi + request.ring]
    mov ecx, [rdi + request.gate_msr]
    LOAD_MSR_VALUE rdi + request.gate_open
    mov rdi, [rdi + request.argument]
    jrcxz gate_opened
FUNCTION gate_open_site
    wrmsr
gate_opened:
    test r9d, r9d
    jnz enter_ring_3
    call r8
workload_returned:
    mov r8, rax
    xor eax, eax
workload_ended:
    mov r9, rax
    END_CATCH
    mov ecx, [rdi + request.gate_msr]
    LOAD_MSR_VALUE rdi + request.gate_closed
    jrcxz gate_closed
FUNCTION gate_close_site
    wrmsr
gate_closed:
    mov [rdi + request.result], r8
    mov rax, r9
    ret

enter_ring_3:
    mov rcx, r8
    mov r11, [gs:state.user_rflags]
    mov rsp, [gs:state.user_stack]
    o64 sysret

; A workload in ring 3 returns here.
FUNCTION user_exit
    syscall
FUNCTION user_exit_end
    ud2

FUNCTION syscall_entry
    cmp rcx, [gs:state.user_exit_end]
    je leave_ring_3
FUNCTION syscall_return_site
    o64 sysret

leave_ring_3:
    mov rsp, [gs:state.catcher]
    jmp workload_returned
