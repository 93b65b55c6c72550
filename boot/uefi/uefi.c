#include "boot/uefi/uefi.h"

#include "lib/string.h"

struct uefi uefi;

void uefi_start(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    uefi.system = system;
    uefi.boot = system->BootServices;
    uefi.image = uefi_protocol(image, (EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID);
    uefi_stop_watchdog();
}

/* It stays off: the shell runs without it, and the boot manager sets it anew for the next image. */
void uefi_stop_watchdog(void)
{
    uefi.boot->SetWatchdogTimer(0, 0, 0, NULL);
}

struct span uefi_command_line(void)
{
    const char *bytes = uefi.image->LoadOptions;

    return bytes ? (struct span){bytes, uefi.image->LoadOptionsSize} : span_of("");
}

void *uefi_protocol(EFI_HANDLE handle, EFI_GUID guid)
{
    void *protocol = NULL;

    return EFI_ERROR(uefi.boot->HandleProtocol(handle, &guid, &protocol)) ? NULL : protocol;
}

static UINTN pages_for(size_t size)
{
    return EFI_SIZE_TO_PAGES(MAX(size, 1));
}

static void *allocate(EFI_ALLOCATE_TYPE type, EFI_PHYSICAL_ADDRESS address, size_t size)
{
    union {
        EFI_PHYSICAL_ADDRESS address;
        void *pointer; /* UEFI maps memory one to one */
    } memory = {address};
    EFI_STATUS status =
        uefi.boot->AllocatePages(type, EfiLoaderData, pages_for(size), &memory.address);

    return EFI_ERROR(status) ? NULL : memset(memory.pointer, 0, size);
}

void *uefi_allocate(size_t size)
{
    return allocate(AllocateAnyPages, 0, size);
}

void uefi_free(void *memory, size_t size)
{
    if (memory)
        uefi.boot->FreePages((uintptr_t)memory, pages_for(size));
}

void *uefi_allocate_high_page(void)
{
    /* From 64 TiB, which four levels of paging can still map, down to 2 MiB. */
    for (uint64_t end = BIT(46); end >= BIT(21); end /= 2) {
        uint8_t *pages = allocate(AllocateAddress, end - 2 * PAGE_SIZE, 3 * PAGE_SIZE);

        if (pages)
            return pages + PAGE_SIZE;
    }
    return NULL;
}

void uefi_free_high_page(void *page)
{
    if (page)
        uefi_free((uint8_t *)page - PAGE_SIZE, 3 * PAGE_SIZE);
}

const char *uefi_failure(EFI_STATUS status)
{
    switch (status) {
    case EFI_WRITE_PROTECTED:
        return "the volume is read-only";
    case EFI_VOLUME_FULL:
        return "the volume is full";
    case EFI_VOLUME_CORRUPTED:
        return "the file system is damaged";
    case EFI_UNSUPPORTED:
        return "the boot device has no usable file system";
    case EFI_ACCESS_DENIED:
        return "access was denied";
    case EFI_NO_MEDIA:
    case EFI_MEDIA_CHANGED:
        return "the medium was removed";
    case EFI_TIMEOUT:
        return "there was no answer in time";
    case EFI_NO_RESPONSE:
        return "the server cannot be reached";
    case EFI_PROTOCOL_ERROR:
        return "the server reported an error";
    case EFI_OUT_OF_RESOURCES:
        return "out of memory";
    default:
        return "the device reported an error";
    }
}
