#include "agent/metrics/user.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GROUPS_MAX 1024

static bool read_id(const char *variable, unsigned *id) {
  const char *text = getenv(variable);
  char *end = NULL;
  const unsigned long long value = text ? strtoull(text, &end, 10) : 0;
  *id = (unsigned)value;
  return text && end != text && !*end && value < (unsigned)-1;
}

/* The name and the home may be NULL. */
static bool find_account(uid_t uid, struct passwd *account) {
  FILE *file = fopen("/etc/passwd", "re");
  const struct passwd *entry = NULL;
  while (file && (entry = fgetpwent(file)) && entry->pw_uid != uid) {
  }
  if (file)
    fclose(file);
  if (entry) {
    *account = *entry;
    return true;
  }
  *account = (struct passwd){.pw_name = getenv("SUDO_USER"), .pw_dir = getenv("SUDO_HOME")};
  if (read_id("SUDO_GID", &account->pw_gid))
    return true;
  /* pkexec names no group, but the folder of the user's login has theirs. */
  char path[32];
  struct stat folder;
  snprintf(path, sizeof path, "/run/user/%u", uid);
  if (stat(path, &folder) != 0)
    return false;
  account->pw_gid = folder.st_gid;
  return true;
}

static bool join_groups(const struct passwd *account) {
  gid_t groups[GROUPS_MAX] = {account->pw_gid};
  size_t count = 1;
  FILE *file = account->pw_name ? fopen("/etc/group", "re") : NULL;
  for (const struct group *entry; file && (entry = fgetgrent(file));)
    for (char *const *member = entry->gr_mem; *member && count < GROUPS_MAX; member++)
      if (strcmp(*member, account->pw_name) == 0)
        groups[count++] = entry->gr_gid;
  if (file)
    fclose(file);
  return setgroups(count, groups) == 0 && setgid(account->pw_gid) == 0;
}

static void set_variable(const char *name, const char *value) {
  if (value)
    setenv(name, value, 1);
  else
    unsetenv(name);
}

bool em_user_drop_elevation(void) {
  uid_t uid = 0;
  struct passwd account;
  if (geteuid() != 0 || !(read_id("PKEXEC_UID", &uid) || read_id("SUDO_UID", &uid)) || uid == 0)
    return true;
  /* A program may open its output anew, as /dev/stdout. */
  if (!find_account(uid, &account) || fchown(STDOUT_FILENO, uid, account.pw_gid) != 0 ||
      fchown(STDERR_FILENO, uid, account.pw_gid) != 0 || !join_groups(&account) || setuid(uid) != 0)
    return false;
  set_variable("HOME", account.pw_dir);
  set_variable("USER", account.pw_name);
  set_variable("LOGNAME", account.pw_name);
  /* pkexec starts in root's home. */
  if (getenv("PKEXEC_UID") && access(".", X_OK) != 0 && chdir(account.pw_dir ? account.pw_dir : "/") != 0)
    return chdir("/") == 0;
  return true;
}
