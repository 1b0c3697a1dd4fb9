#include "agent/options.h"

#include "agent/node.h"
#include "agent/start.h"
#include "agent/stream.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

static void add_variable(EmAgentOptions *options, char *variable) {
  size_t count = 0;
  while (options->environment && options->environment[count])
    count++;
  options->environment = em_resize(options->environment, count + 2, sizeof *options->environment);
  options->environment[count] = variable;
  options->environment[count + 1] = NULL;
}

static bool take_option(EmAgentOptions *options, int option, char *value) {
  const long long number = value ? strtoll(value, NULL, 10) : 0;
  switch (option) {
  case 'i':
    options->interval = number;
    return number > 0 && number < INT64_MAX / 2;
  case 'd':
    options->duration = number;
    return number >= 0 && number < INT64_MAX / 2;
  case 'c':
    options->parts = (uint32_t)number;
    return true;
  case 'p':
    options->pids = value;
    return true;
  case 'n':
    options->name = value;
    return true;
  case 'C':
    options->folder = value;
    return true;
  case 'E':
    add_variable(options, value);
    return true;
  case 'b':
    options->buffer_size = (size_t)number;
    return number >= 0 && number <= INT32_MAX;
  case 'f':
    options->frequency = (uint32_t)number;
    return number > 0 && number <= INT32_MAX;
  case 'e':
    options->event = value;
    return true;
  case 'w':
    options->wants_dwarf = true;
    return true;
  case 'm':
    options->syscall_method = (EmSyscallMethod)number;
    return number >= 0 && number <= EM_SYSCALLS_PTRACE;
  case 'l':
  case 'P':
    options->mode = option == 'l' ? EM_MODE_LIST : EM_MODE_PROBE;
    return true;
  case 't':
  case 'T':
    options->mode = option == 't' ? EM_MODE_THREAD : EM_MODE_THREADS;
    options->subject = (int32_t)number;
    return number > 0 && number <= INT32_MAX;
  case 'L':
    options->mode = EM_MODE_LIVE;
    return true;
  default:
    return false;
  }
}

void em_agent_options_parse(EmAgentOptions *options, int argc, char **argv) {
  static const struct option known[] = {{"interval", required_argument, NULL, 'i'},
                                        {"duration", required_argument, NULL, 'd'},
                                        {"parts", required_argument, NULL, 'c'},
                                        {"pids", required_argument, NULL, 'p'},
                                        {"name", required_argument, NULL, 'n'},
                                        {"folder", required_argument, NULL, 'C'},
                                        {"env", required_argument, NULL, 'E'},
                                        {"buffer", required_argument, NULL, 'b'},
                                        {"frequency", required_argument, NULL, 'f'},
                                        {"event", required_argument, NULL, 'e'},
                                        {"dwarf", no_argument, NULL, 'w'},
                                        {"syscall-method", required_argument, NULL, 'm'},
                                        {"list", no_argument, NULL, 'l'},
                                        {"thread", required_argument, NULL, 't'},
                                        {"threads", required_argument, NULL, 'T'},
                                        {"live", no_argument, NULL, 'L'},
                                        {"probe", no_argument, NULL, 'P'},
                                        {NULL}};
  em_start_take_arguments(&argc, &argv);
  *options = (EmAgentOptions){
      .interval = EM_NANOSECONDS, .parts = 1 << EM_PART_CPU | 1 << EM_PART_MEMORY, .frequency = 999};
  for (int option; (option = getopt_long(argc, argv, "+", known, NULL)) != -1;) {
    if (!take_option(options, option, optarg)) {
      fputs("Emberline starts this program itself; see \"emberline record --help\".\n", stderr);
      exit(EXIT_USAGE);
    }
  }
  if (optind < argc && options->mode == EM_MODE_RECORD)
    options->command = argv + optind;
}
