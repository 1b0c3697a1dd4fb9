/* A program that samples itself, so that an emulator will do, and writes perf's pipe format to its standard
 * output. Its argument chooses the calls that lead to the samples. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_BYTES 16384
#define TIMED_SAMPLES 40
/* Keeps a function whole, and its last call a call. */
#define KEPT __attribute__((noipa))
#define AFTERWARDS __asm__ volatile("")

#if defined(__x86_64__)
#define MASK 0xff0fff
#define STACK_POINTER 7
#elif defined(__aarch64__)
#define MASK 0x1ffffffff
#define STACK_POINTER 31
#else
#define MASK 0xffff
#define STACK_POINTER 13
#endif

#ifdef __arm__
#define WITH_RECORD __attribute__((optimize("no-omit-frame-pointer"), target("arm")))
#else
#define WITH_RECORD __attribute__((optimize("no-omit-frame-pointer")))
#endif

static volatile sig_atomic_t taken;
static __thread uintptr_t stack_end;

static void put(uint32_t type, uint16_t misc, const void *body, size_t size) {
  const struct perf_event_header header = {type, misc, sizeof header + size};
  if (write(STDOUT_FILENO, &header, sizeof header) < 0 || write(STDOUT_FILENO, body, size) < 0)
    abort();
}

static void put_feature(uint64_t number, const char *text) {
  struct {
    uint64_t number;
    uint32_t size;
    char text[100];
  } feature = {number, sizeof feature.text};
  snprintf(feature.text, sizeof feature.text, "%s", text);
  put(80, 0, &feature, sizeof feature);
}

/* Only the program's own mapping has a build id. */
static void put_mappings(void) {
  extern const char __ehdr_start[];
  const char *note = memmem(__ehdr_start, 1024, "\x14\0\0\0\3\0\0\0GNU", 12);
  FILE *maps = fopen("/proc/self/maps", "r");
  for (char line[512]; fgets(line, sizeof line, maps);) {
    struct {
      uint32_t pid, tid;
      uint64_t start, size, offset;
      uint8_t id_size[4], id[20];
      uint32_t protection, flags;
      char path[512];
    } map = {1, 1, .id_size = {20}};
    char *rest = line;
    map.start = strtoull(rest, &rest, 16);
    map.size = strtoull(rest + 1, &rest, 16) - map.start;
    map.offset = strtoull(rest + 6, NULL, 16);
    const char *path = strpbrk(rest, "/[");
    snprintf(map.path, sizeof map.path, "%.*s", path ? (int)strcspn(path, "\n") : 6, path ? path : "//anon");
    const int is_own = (uintptr_t)put - map.start < map.size;
    if (is_own)
      memcpy(map.id, note + 12, sizeof map.id);
    if (rest[3] == 'x')
      put(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (is_own ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0), &map,
          sizeof map);
  }
  fclose(maps);
}

static void put_head(void) {
  const struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                             .size = sizeof attributes,
                                             .sample_period = 1,
                                             .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER |
                                                            PERF_SAMPLE_STACK_USER,
                                             .sample_regs_user = MASK};
  struct utsname machine;
  if (uname(&machine) != 0 || write(STDOUT_FILENO, "PERFILE2\x10\0\0\0\0\0\0", 16) < 0)
    abort();
  put(64, 0, &attributes, sizeof attributes);
  put_feature(3, machine.nodename);
  put_feature(4, machine.release);
  put_feature(6, machine.machine);
  put_mappings();
}

static void take_sample(int number, siginfo_t *info, void *context) {
  const mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
  static struct {
    uint32_t pid, tid;
    uint64_t abi, registers[__builtin_popcountll(MASK)], size;
    char stack[STACK_BYTES];
    uint64_t filled;
  } sample = {1, 1, sizeof(long) / 4, .size = STACK_BYTES};
  for (size_t i = 0; i < sizeof sample.registers / sizeof *sample.registers; i++) {
#if defined(__x86_64__)
    static const int order[20] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP,
                                  REG_RSP, REG_RIP, REG_EFL, REG_EFL, REG_EFL, REG_R8,  REG_R9,
                                  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    sample.registers[i] = saved->gregs[order[i]];
#elif defined(__aarch64__)
    sample.registers[i] = i < 31 ? saved->regs[i] : i == 31 ? saved->sp : saved->pc;
#else
    unsigned long values[16];
    memcpy(values, &saved->arm_r0, sizeof values);
    sample.registers[i] = values[i];
#endif
  }
  const union {
    uintptr_t number;
    const void *bytes;
  } top = {sample.registers[STACK_POINTER]};
  sample.filled = stack_end - top.number < STACK_BYTES ? stack_end - top.number : STACK_BYTES;
  memcpy(sample.stack, top.bytes, sample.filled);
  if (taken++ < TIMED_SAMPLES)
    put(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &sample, sizeof sample);
}

/* It calls nothing. The C library's syscall() has no table on ARM. */
KEPT static void notify(long tid, long number) {
#if defined(__x86_64__)
  long call = SYS_tkill;
  __asm__ volatile("syscall" : "+a"(call) : "D"(tid), "S"(number) : "rcx", "r11", "memory");
#elif defined(__aarch64__)
  register long first __asm__("x0") = tid, second __asm__("x1") = number, call __asm__("x8") = SYS_tkill;
  __asm__ volatile("svc 0" : "+r"(first) : "r"(second), "r"(call) : "memory");
#else
  register long first __asm__("r0") = tid, second __asm__("r1") = number, call __asm__("r7") = SYS_tkill;
  __asm__ volatile("svc 0; nop" : "+r"(first) : "r"(second), "r"(call) : "memory");
#endif
}

KEPT static void inner(void) {
  notify(gettid(), SIGUSR2);
  AFTERWARDS;
}

KEPT static void release(const int *size) {
  AFTERWARDS;
}

/* A frame of variable size and unusual alignment, which needs a personality routine with -fexceptions. */
KEPT static void middle(int size) {
  __attribute__((cleanup(release))) const int kept = size;
  volatile char aligned[64] __attribute__((aligned(64))), *variable = __builtin_alloca(kept);
  void (*volatile callee)(void) = inner;
  aligned[0] = variable[0] = 0;
  callee();
  aligned[1] = variable[0];
  (void)aligned;
}

/* It saves floating-point registers, and has a large frame. */
KEPT static double outer(double a, double b) {
  volatile char large[1100];
  large[0] = 1;
  middle(24);
  return a * b + large[0];
}

KEPT static void handle(int number) {
  outer(1, 2);
  AFTERWARDS;
}

KEPT static void handle_with_info(int number, siginfo_t *info, void *context) {
  handle(number);
  AFTERWARDS;
}

KEPT static void interrupted(void) {
  notify(gettid(), SIGUSR1);
  AFTERWARDS;
}

KEPT static void *work(void *unused) {
  stack_end = (uintptr_t)pthread_self(); /* The C library keeps it above the stack. */
  outer(1, 2);
  return unused;
}

KEPT static void large_frame(void) {
  volatile char large[STACK_BYTES];
  large[0] = 0;
  inner();
  large[1] = large[0];
}

/* A copy of it works anywhere. */
KEPT WITH_RECORD static void relay(void (*callee)(int)) {
  callee(0);
  AFTERWARDS;
}

/* Its samples fall in stubs, the C library and the vDSO. */
KEPT static void spin(void) {
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  for (struct timespec time; taken < TIMED_SAMPLES;)
    clock_gettime(CLOCK_MONOTONIC, &time);
}

int main(int argc, char **argv) {
  const union {
    void (*run)(void (*)(int));
    void *bytes;
  } model = {relay},
    copy = {.bytes = mmap(NULL, 128, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
  if (!copy.bytes || !model.bytes || copy.bytes == MAP_FAILED)
    abort();
  memcpy(copy.bytes, model.bytes, 128);
  __builtin___clear_cache(copy.bytes, (char *)copy.bytes + 128);
  stack_end = (uintptr_t)argv;
  const struct sigaction sampler = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO};
  sigaction(SIGUSR2, &sampler, NULL);
  sigaction(SIGPROF, &sampler, NULL);
  put_head();

  pthread_t thread;
  if (strcmp(argv[1], "calls") == 0) {
    outer(1, 2);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
  } else if (strcmp(argv[1], "signals") == 0) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    interrupted();
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handle_with_info, .sa_flags = SA_SIGINFO}, NULL);
    interrupted();
  } else if (strcmp(argv[1], "generated") == 0) {
    copy.run(handle);
  } else if (strcmp(argv[1], "large") == 0) {
    large_frame();
  } else {
    spin();
  }
  return taken ? EXIT_SUCCESS : EXIT_FAILURE;
}
