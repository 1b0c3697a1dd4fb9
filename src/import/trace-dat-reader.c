/* emberline-trace-dat: writes the trace.dat on its standard input, which must be a file, as ftrace text. The
 * events of all instances come in time order. It exits with 0 only if it has read them all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <trace-cmd.h>
#include <unistd.h>

/* The CPU time that opening may take, and then each batch of events, beside a second for each 10 MB of the
 * file. After that the library is taken to hang. */
#define PATIENCE_SECONDS 5
#define BATCH 4096
#define MEMORY_MAX ((rlim_t)4000 << 20)
#define EVENT_IDS 65536
#define SECOND 1000000000ULL

/* The library has this function, but its header does not promise it. */
extern const char *tracecmd_get_trace_clock(struct tracecmd_input *handle) __attribute__((weak));

typedef struct {
  FILE *out;
  struct trace_seq text;
  struct itimerval patience;
  unsigned count;
  bool counts_ticks;
  /* Instances may hold the same event, and a context switch must not happen twice. So each kind of event but
   * markers is taken from the instance that has it first. */
  struct tracecmd_input *sources[EVENT_IDS];
} Reader;

static unsigned long long number_of(struct tep_event *event, struct tep_record *record, const char *name) {
  unsigned long long value = 0;
  tep_get_any_field_val(NULL, event, name, record, &value, 0);
  return value;
}

/* The library's own text for these draws a graph, and reads ahead to do so. */
static void describe_function(struct trace_seq *text, struct tep_event *event, struct tep_record *record) {
  const unsigned long long address = number_of(event, record, "func");
  const char *name = tep_find_function(event->tep, address);
  if (name)
    trace_seq_printf(text, "func=%s", name);
  else
    trace_seq_printf(text, "func=0x%llx", address);
  if (tep_find_field(event, "rettime"))
    trace_seq_printf(text, " calltime=0x%llx rettime=0x%llx", number_of(event, record, "calltime"),
                     number_of(event, record, "rettime"));
}

static void describe(struct trace_seq *text, struct tep_event *event, struct tep_record *record) {
  if (strncmp(event->name, "funcgraph_", strlen("funcgraph_")) == 0)
    describe_function(text, event, record);
  else if (event->flags & TEP_EVENT_FL_FAILED)
    tep_print_fields(text, record->data, record->size, event);
  else
    tep_print_event(event->tep, text, record, "%s", TEP_PRINT_INFO);
}

static int write_event(struct tracecmd_input *handle, struct tep_record *record, int cpu, void *data) {
  Reader *reader = data;
  struct tep_handle *parser = tracecmd_get_tep(handle);
  struct tep_event *event = tep_find_event_by_record(parser, record);
  struct trace_seq *text = &reader->text;
  if (++reader->count % BATCH == 0)
    setitimer(ITIMER_PROF, &reader->patience, NULL);
  if (record->missed_events > 0)
    fprintf(reader->out, "CPU:%d [LOST %lld EVENTS]\n", record->cpu, record->missed_events);
  else if (record->missed_events)
    fprintf(reader->out, "CPU:%d [LOST EVENTS]\n", record->cpu);
  if (event && strcmp(event->name, "print") != 0) {
    struct tracecmd_input **source = &reader->sources[(unsigned)event->id % EVENT_IDS];
    if (*source && *source != handle)
      return 0;
    *source = handle;
  }

  const int tid = tep_data_pid(parser, record), flags = tep_data_flags(parser, record);
  trace_seq_reset(text);
  trace_seq_printf(text, "%s-%d [%d] %c ", tep_data_comm_from_pid(parser, tid), tid, record->cpu,
                   flags & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_SOFTIRQ) ? 'h' : '.');
  if (reader->counts_ticks)
    trace_seq_printf(text, "%llu", record->ts);
  else
    trace_seq_printf(text, "%llu.%09llu", record->ts / SECOND, record->ts % SECOND);
  trace_seq_printf(text, ": %s: ", event ? event->name : "unknown");
  if (event)
    describe(text, event, record);
  for (char *end = text->buffer; (end = memchr(end, '\n', text->buffer + text->len - end));)
    *end = ' ';
  trace_seq_putc(text, '\n');
  return fwrite(text->buffer, text->len, 1, reader->out) == 1 ? 0 : -1;
}

int main(void) {
  static Reader reader;
  struct stat status;
  reader.out = fdopen(dup(STDOUT_FILENO), "w");
  if (!reader.out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 || fstat(STDIN_FILENO, &status) != 0 ||
      lseek(STDIN_FILENO, 0, SEEK_SET) != 0)
    return EXIT_FAILURE;
  reader.patience.it_value.tv_sec = PATIENCE_SECONDS + status.st_size / 10000000;
  setitimer(ITIMER_PROF, &reader.patience, NULL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_MAX, MEMORY_MAX});
  trace_seq_init(&reader.text);

  struct tracecmd_input *top = tracecmd_open_fd(STDIN_FILENO, TRACECMD_FL_LOAD_NO_PLUGINS);
  if (!top)
    return EXIT_FAILURE;
  const char *clock = tracecmd_get_trace_clock ? tracecmd_get_trace_clock(top) : NULL;
  reader.counts_ticks = clock && (strcmp(clock, "counter") == 0 || strcmp(clock, "x86-tsc") == 0 ||
                                  strcmp(clock, "ppc-tb") == 0 || strcmp(clock, "uptime") == 0);
  const int instances = tracecmd_buffer_instances(top);
  struct tracecmd_input **handles = calloc(instances + 1, sizeof(struct tracecmd_input *));
  if (!handles)
    return EXIT_FAILURE;
  int count = 0;
  handles[count++] = top;
  for (int i = 0; i < instances; i++)
    if ((handles[count] = tracecmd_buffer_instance_handle(top, i)))
      count++;
  const int result = tracecmd_iterate_events_multi(handles, count, write_event, &reader);
  free(handles);
  return fclose(reader.out) == 0 && result >= 0 && count > instances ? EXIT_SUCCESS : EXIT_FAILURE;
}
