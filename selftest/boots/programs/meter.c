/* Starts \pmucheck.efi from its own volume and with its own options, prints what it took, and
 * halts. `memory` is its image and all its pages, which bounds its peak from above. */
#include "selftest/boots/programs/program.h"

#include "boot/uefi/mp_services.h"

/* Less than OVMF gives each. */
#define PAINTED_OF_OTHER (16 << 10)
#define PAINTED_OF_BOOT  (112 << 10)
#define PAINT            0x5aa55aa55aa55aa5
#define LARGEST_IMAGE    (16 << 20)

static EFI_BOOT_SERVICES real;
static struct mp_services real_mp;
static ap_procedure *procedure;
static uint64_t taken, calls, paired_calls, deepest;

/* The platform firmware's own allocations are of other types. */
static EFI_STATUS EFIAPI allocate_pages(EFI_ALLOCATE_TYPE how, EFI_MEMORY_TYPE type, UINTN pages,
                                        EFI_PHYSICAL_ADDRESS *address)
{
    taken += type == EfiLoaderData ? pages * PAGE_SIZE : 0;
    return real.AllocatePages(how, type, pages, address);
}

/* Returns how many bytes of the stack the work took. */
static uint64_t run_painted(ap_procedure *work, void *argument, size_t bytes)
{
    volatile uint64_t *top;
    size_t used = bytes / sizeof *top;

    __asm__ volatile("mov %%rsp, %0" : "=r"(top));
    for (size_t depth = 1; depth <= used; depth++)
        *(top - depth) = PAINT;
    work(argument);
    while (used && *(top - used) == PAINT)
        used--;
    return used * sizeof *top;
}

static void EFIAPI on_painted_stack(void *argument)
{
    uint64_t used = run_painted(procedure, argument, PAINTED_OF_OTHER);

    deepest = MAX(deepest, used);
}

static void EFIAPI start_image(void *image)
{
    real.StartImage(image, NULL, NULL);
}

/* Only a paired case needs a call that does not block, or one to all CPUs. */
static EFI_STATUS EFIAPI start_one(struct mp_services *self, ap_procedure *work, UINTN cpu,
                                   EFI_EVENT done, UINTN microseconds, void *argument,
                                   BOOLEAN *finished)
{
    ++*(done ? &paired_calls : &calls);
    procedure = work;
    return real_mp.StartupThisAP(self, on_painted_stack, cpu, done, microseconds, argument,
                                 finished);
}

static EFI_STATUS EFIAPI start_all(struct mp_services *self, ap_procedure *work, BOOLEAN one_by_one,
                                   EFI_EVENT done, UINTN microseconds, void *argument,
                                   UINTN **failed)
{
    paired_calls++;
    procedure = work;
    return real_mp.StartupAllAPs(self, on_painted_stack, one_by_one, done, microseconds, argument,
                                 failed);
}

static void meter_mp_services(void)
{
    struct mp_services *mp;

    real.LocateProtocol(&MP_SERVICES_GUID, NULL, (void **)&mp);
    real_mp = *mp;
    mp->StartupThisAP = start_one;
    mp->StartupAllAPs = start_all;
}

static void *protocol(EFI_HANDLE handle, EFI_GUID guid)
{
    void *found;

    real.HandleProtocol(handle, &guid, &found);
    return found;
}

static EFI_HANDLE load(EFI_HANDLE self, EFI_HANDLE device)
{
    EFI_FILE_IO_INTERFACE *volume =
        protocol(device, (EFI_GUID)EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID);
    EFI_FILE *root, *file;
    EFI_HANDLE child;
    UINTN size = LARGEST_IMAGE;
    void *content;

    real.AllocatePool(EfiLoaderData, size, &content);
    volume->OpenVolume(volume, &root);
    root->Open(root, &file, L"pmucheck.efi", EFI_FILE_MODE_READ, 0);
    file->Read(file, &size, content);
    real.LoadImage(FALSE, self, NULL, content, size, &child);
    return child;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    real = *system->BootServices;

    EFI_LOADED_IMAGE *own = protocol(image, (EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID);
    EFI_HANDLE child = load(image, own->DeviceHandle);
    EFI_LOADED_IMAGE *loaded = protocol(child, (EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID);

    loaded->DeviceHandle = own->DeviceHandle;
    loaded->FilePath = own->FilePath;
    taken = loaded->ImageSize;
    system->BootServices->AllocatePages = allocate_pages;
    meter_mp_services();

    uint64_t boot_stack = run_painted(start_image, child, PAINTED_OF_BOOT);

    say(system, "meter: memory=%lu calls=%lu paired_calls=%lu stack=%lu boot_stack=%lu\r\n", taken,
        calls, paired_calls, deepest, boot_stack);
    for (;;)
        __asm__ volatile("hlt");
}
