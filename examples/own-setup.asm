; RSI points to the scratch memory. Make that a list of one link.
    mov [rsi], rsi
    mov eax, 3
