; The jump retires, and the fetch of its target faults.
    mov rax, 0xffffffff81000000
    jmp rax
