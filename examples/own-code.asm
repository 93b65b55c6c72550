; One round: follow a pointer, and call a function in every fourth round.
    mov rsi, [rsi]
    inc ebx
    test bl, 3
    jnz .done
    call .square
    jmp .done
.square:
    imul rax, rax
    ret
.done:
