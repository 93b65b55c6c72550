#include "boot/uefi/volume.h"

#include "boot/uefi/ipxe.h"
#include "lib/unicode.h"

void append_utf16(struct text *text, struct span units)
{
    while (units.length) {
        uint32_t character = utf16_take(&units, false);

        if (!character)
            return;
        utf8_put(text, character);
    }
}

bool is_path_node(const EFI_DEVICE_PATH *node)
{
    return node && !IsDevicePathEnd(node) && (size_t)DevicePathNodeLength(node) >= sizeof *node;
}

static EFI_STATUS open_root(EFI_FILE **root)
{
    EFI_FILE_IO_INTERFACE *volume =
        uefi_protocol(uefi.image->DeviceHandle, (EFI_GUID)EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID);

    return volume ? volume->OpenVolume(volume, root) : EFI_UNSUPPORTED;
}

EFI_STATUS volume_probe(void)
{
    EFI_FILE *root;
    EFI_STATUS status = open_root(&root);

    if (!EFI_ERROR(status))
        root->Close(root);
    return status;
}

bool volume_free_bytes(uint64_t *bytes)
{
    union {
        EFI_FILE_SYSTEM_INFO info;
        char with_label[sizeof(EFI_FILE_SYSTEM_INFO) + PATH_UNITS * sizeof(CHAR16)];
    } about = {0};
    UINTN size = sizeof about;
    EFI_FILE *root;

    if (EFI_ERROR(open_root(&root)))
        return false;

    EFI_STATUS status = root->GetInfo(root, &(EFI_GUID)EFI_FILE_SYSTEM_INFO_ID, &size, &about);

    root->Close(root);
    *bytes = about.info.FreeSpace;
    return !EFI_ERROR(status);
}

/* EDK2 takes a USB CD drive for writable, and retries a write there for many seconds. */
static bool is_on_cd(void)
{
    EFI_DEVICE_PATH *node =
        uefi_protocol(uefi.image->DeviceHandle, (EFI_GUID)EFI_DEVICE_PATH_PROTOCOL_GUID);

    for (; is_path_node(node); node = NextDevicePathNode(node))
        if (DevicePathType(node) == MEDIA_DEVICE_PATH && DevicePathSubType(node) == MEDIA_CDROM_DP)
            return true;
    return false;
}

EFI_STATUS volume_open(const char *path, UINT64 mode, UINT64 attributes, EFI_FILE **file)
{
    if (mode & EFI_FILE_MODE_WRITE && (is_on_cd() || booted_by_ipxe()))
        return EFI_WRITE_PROTECTED;

    CHAR16 units[PATH_UNITS] = {0};
    struct span rest = span_of(path);
    EFI_FILE *root;
    EFI_STATUS status = open_root(&root);

    if (EFI_ERROR(status))
        return status;
    for (size_t i = 0; rest.length && i < PATH_UNITS - 1; i++)
        units[i] = (CHAR16)utf8_take(&rest);
    status = root->Open(root, file, units, mode, attributes);
    root->Close(root);
    return status;
}
