/* Starts ipxe.efi from its own volume, and prints every setting of the watchdog from then on. */
#include "selftest/boots/programs/program.h"

#include "lib/base.h"

static EFI_SYSTEM_TABLE *firmware;

static EFI_STATUS EFIAPI print_setting(UINTN seconds, UINT64 code, UINTN size, CHAR16 *data)
{
    (void)code;
    (void)size;
    (void)data;
    say(firmware, "watchdog: %lu\r\n", seconds);
    return EFI_SUCCESS;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    EFI_BOOT_SERVICES *boot = system->BootServices;
    EFI_LOADED_IMAGE *self;
    EFI_DEVICE_PATH *device;
    EFI_FILE_IO_INTERFACE *volume;
    EFI_FILE *root, *file;
    EFI_HANDLE ipxe;
    UINTN size = 4 << 20;
    void *bytes;

    firmware = system;
    boot->SetWatchdogTimer = print_setting;
    if (boot->HandleProtocol(image, &(EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID, (void **)&self) ||
        boot->HandleProtocol(self->DeviceHandle, &(EFI_GUID)EFI_DEVICE_PATH_PROTOCOL_GUID,
                             (void **)&device) ||
        boot->HandleProtocol(self->DeviceHandle, &(EFI_GUID)EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID,
                             (void **)&volume) ||
        volume->OpenVolume(volume, &root) ||
        root->Open(root, &file, L"ipxe.efi", EFI_FILE_MODE_READ, 0) ||
        boot->AllocatePool(EfiLoaderData, size, &bytes) || file->Read(file, &size, bytes) ||
        boot->LoadImage(FALSE, image, device, bytes, size, &ipxe))
        return EFI_LOAD_ERROR;
    return boot->StartImage(ipxe, NULL, NULL);
}
