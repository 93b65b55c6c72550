/* The volume that the program was loaded from. No other volume is ever opened. */
#pragma once

#include "boot/uefi/uefi.h"
#include "lib/span.h"
#include "lib/text.h"

#define PATH_UNITS 512 /* FAT allows 260 */

union file_info {
    EFI_FILE_INFO info;
    char with_name[sizeof(EFI_FILE_INFO) + PATH_UNITS * sizeof(CHAR16)];
};

/* Both return EFI_UNSUPPORTED if the boot device has no file system. */
EFI_STATUS volume_probe(void);
EFI_STATUS volume_open(const char *path, UINT64 mode, UINT64 attributes, EFI_FILE **file);

/* False if the file system does not say. */
bool volume_free_bytes(uint64_t *bytes);

/* False at the end of a device path, and where it is absent or malformed. */
bool is_path_node(const EFI_DEVICE_PATH *node);

/* Appends a name as UEFI spells it, up to its NUL. */
void append_utf16(struct text *text, struct span units);
