; Where the platform firmware enters each EFI program. GNU-EFI's start-up objects are not used,
; because what they call and where they lie differ between its versions and between systems.

default rel

extern efi_main, image_start, relocations_start, relocations_end

struc elf64_rela
    .offset: resq 1
    .info: resq 1
    .addend: resq 1
endstruc

R_X86_64_RELATIVE equ 8

section .text

; UEFI calls with Microsoft's convention, and efi_main() has System V's.
global _start:function
_start:
    push rdi
    push rsi
    mov rdi, rcx
    mov rsi, rdx

    lea r8, [image_start]
    lea r9, [relocations_start]
    lea r10, [relocations_end]
.next_relocation:
    cmp r9, r10
    jae .relocated
    cmp dword [r9 + elf64_rela.info], R_X86_64_RELATIVE
    jne .skip
    mov rax, [r9 + elf64_rela.addend]
    add rax, r8
    mov rcx, [r9 + elf64_rela.offset]
    mov [r8 + rcx], rax
.skip:
    add r9, elf64_rela_size
    jmp .next_relocation

.relocated:
    sub rsp, 8                          ; a call needs a multiple of 16
    call efi_main wrt ..plt
    add rsp, 8
    pop rsi
    pop rdi
    ret

; Firmware moves only an image that has PE relocations. This block has two entries of padding.
section .reloc progbits alloc noexec nowrite align=4
    dd 0, 12
    dw 0, 0
