#include "lib/tftp.h"

#include "lib/match.h"

enum {
    FILE_NOT_FOUND = 1,
    ACCESS_VIOLATION = 2,
};

/* EDK2 keeps the wrong half of the code, which is always 0, so the server's words have to tell. */
bool tftp_error_denies_access(unsigned code, const char *message)
{
    static const char *const denials[] = {"*denied*", "*permission*", "*violation*", "*forbidden*"};

    /* The message may repeat the path, with any word in it. */
    if (code == FILE_NOT_FOUND || glob_matches(span_of("*not found*"), message))
        return false;
    for (size_t i = 0; i < COUNT_OF(denials); i++)
        if (glob_matches(span_of(denials[i]), message))
            return true;
    return code == ACCESS_VIOLATION;
}
