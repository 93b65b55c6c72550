/* The platform firmware's services. With GNU_EFI_USE_MS_ABI they are called directly. */
#pragma once

#include <efi.h>

#include "lib/base.h"
#include "lib/span.h"

struct uefi {
    EFI_SYSTEM_TABLE *system;
    EFI_BOOT_SERVICES *boot;
    EFI_LOADED_IMAGE *image; /* this program */
};

extern struct uefi uefi;

void uefi_start(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

/* The boot manager's watchdog would reset the machine after five minutes. iPXE sets it again when
 * it gets to run, which is in a download and in any access to a disk that it has attached. */
void uefi_stop_watchdog(void);

/* LoadOptions, which may be empty. */
struct span uefi_command_line(void);

/* Returns NULL if the handle lacks the protocol. */
void *uefi_protocol(EFI_HANDLE handle, EFI_GUID guid);

/* Zeroed, page-aligned memory, or NULL. */
void *uefi_allocate(size_t size);
void uefi_free(void *memory, size_t size);

/* The highest free page that ends at a power of two, so that its address has every lower bit set.
 * The page on each side comes with it. NULL if there is none. */
void *uefi_allocate_high_page(void);
void uefi_free_high_page(void *page);

/* A few words on a failure, for a message. */
const char *uefi_failure(EFI_STATUS status);
