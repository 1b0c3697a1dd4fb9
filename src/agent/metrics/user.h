/* Undoes sudo or pkexec for a launched command. The agent is static, so it knows only the accounts and groups
 * of /etc/passwd and /etc/group, and what sudo says. */
#pragma once

#include <stdbool.h>

/* Becomes the user who elevated, if anyone did: ids, groups, HOME, USER and LOGNAME. Descriptors 1 and 2
 * become theirs. False sets errno. */
bool em_user_drop_elevation(void);
