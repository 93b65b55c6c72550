#include "boot/options/code_files.h"

#include "boot/options/code_table.h"
#include "boot/uefi/console.h"
#include "boot/uefi/program_files.h"
#include "lib/string.h"

#define TABLE_NAME "pmucheck.code"

struct file {
    EFI_STATUS status;
    struct span bytes; /* one more than the limit if it is too large */
};

static struct file load(const char *name, size_t limit, struct arena *arena)
{
    char path[CODE_NAME_LIMIT + 1], *buffer = uefi_allocate(limit + 1), *room = NULL;
    size_t size = limit + 1;
    const char *place;

    for (char *next = FORMAT(path, "%s", name); *next; next++) {
        if (*next == '/')
            *next = '\\';
    }

    EFI_STATUS status =
        buffer ? read_program_file(path, buffer, &size, &place) : EFI_OUT_OF_RESOURCES;

    if (!EFI_ERROR(status)) {
        room = arena_take(arena, size);
        status = room ? status : EFI_OUT_OF_RESOURCES;
    }
    if (room) {
        memcpy(room, buffer, size);
        sink_print(&console, "Reading code from %s, %s\n", name, place);
    }
    uefi_free(buffer, limit + 1);
    return (struct file){status, {room, room ? size : 0}};
}

/* A file that someone has put on the stick since is the one that they mean. False if there is none.
 */
static bool take_loose_file(struct options *options, struct origin origin, struct user_code *code,
                            struct arena *arena)
{
    struct file file = load(code->name, CODE_LIMIT, arena);

    if (EFI_ERROR(file.status))
        return false;
    if (is_source_file(code->name))
        options_refuse(
            options, origin,
            "%s lies beside the program, which cannot assemble it; remove it, and make the "
            "stick with `pmucheck image --config`",
            code->name);
    else if (!file.bytes.length || file.bytes.length > CODE_LIMIT)
        options_refuse(options, origin, "%s must have from 1 to %d bytes", code->name, CODE_LIMIT);
    code->bytes = file.bytes;
    code->alignment = 1;
    return true;
}

static void find(struct options *options, struct origin origin, struct user_code *code,
                 const struct file *table, struct arena *arena)
{
    const char *problem = NULL;

    if (!code->name[0] || take_loose_file(options, origin, code, arena))
        return;
    if (table->status != EFI_NOT_FOUND)
        problem = EFI_ERROR(table->status) ? uefi_failure(table->status)
                                           : code_table_find(table->bytes, code);
    if (problem)
        options_refuse(options, origin, TABLE_NAME " cannot be used for %s: %s", code->name,
                       problem);
    else if (!code->bytes.length)
        options_refuse(options, origin,
                       "%s is not on the stick; `pmucheck image --config` puts it there",
                       code->name);
}

void code_files_load(struct options *options, struct arena *arena)
{
    struct file table = {EFI_NOT_STARTED, {0}};

    for (size_t i = 0; i < options->group_count; i++) {
        struct group_request *request = &options->groups[i];

        if (group_has_code(&request->group) && table.status == EFI_NOT_STARTED)
            table = load(TABLE_NAME, CODE_TABLE_LIMIT, arena);
        find(options, request->origin, &request->group.code, &table, arena);
        find(options, request->origin, &request->group.setup, &table, arena);
    }
}
