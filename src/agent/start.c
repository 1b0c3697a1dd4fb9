#include "agent/start.h"

#include "agent/protocol-start.h"
#include "agent/stream.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Leaves the requests that follow unread. */
static void read_exactly(void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, (char *)bytes + done, size - done));
    if (count <= 0)
      exit(EXIT_FAILURE);
    done += count;
  }
}

static void remove_copy(void) {
  char folder[PATH_MAX];
  if (unlink(EM_AGENT_COPY_NAME) == 0 && getcwd(folder, sizeof folder))
    rmdir(folder);
}

static void read_arguments(int *argc, char ***argv) {
  static char **words;
  uint32_t header[2];
  read_exactly(header, sizeof header);
  const size_t size = le32toh(header[1]);
  if (le32toh(header[0]) != EM_REQUEST_ARGUMENTS || size > EM_AGENT_ARGUMENTS_MAX)
    exit(EXIT_FAILURE);
  static char *text;
  text = em_resize(NULL, size, 1);
  read_exactly(text, size);
  int count = 1;
  for (size_t i = 0; i < size; i++)
    count += text[i] == '\0';
  words = em_resize(NULL, count + 1, sizeof *words);
  words[0] = (*argv)[0];
  for (int i = 1; i < count; i++)
    words[i] = i == 1 ? text : strchr(words[i - 1], '\0') + 1;
  words[count] = NULL;
  *argc = count;
  *argv = words;
}

void em_start_take_arguments(int *argc, char ***argv) {
  enum { MODE = 1, TOKEN, FOLDER, N_WORDS };
  char *const *words = *argv;
  if (*argc == MODE + 1 && strcmp(words[MODE], EM_AGENT_CHECK) == 0)
    exit(EXIT_SUCCESS);
  const bool is_copy = *argc == N_WORDS && strcmp(words[MODE], EM_AGENT_SERVE_COPY) == 0;
  if (is_copy)
    remove_copy();
  else if (*argc != N_WORDS || strcmp(words[MODE], EM_AGENT_SERVE) != 0)
    return;
  if ((chdir(words[FOLDER]) != 0 && chdir("/") != 0) ||
      dprintf(STDOUT_FILENO, "\n%s " EM_AGENT_READY "\n", words[TOKEN]) < 0)
    exit(EXIT_FAILURE);
  read_arguments(argc, argv);
}
