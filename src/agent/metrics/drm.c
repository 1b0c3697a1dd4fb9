/* Reads what DRM drivers say of each open file in /proc/PID/fdinfo. See
 * Documentation/gpu/drm-usage-stats.rst.
 *
 * A client is one opening of a device, however many descriptors and processes share it. It counts once, for
 * the youngest of them: a login manager or launcher opens a device for the program that it then starts. */
#include "agent/metrics/gpu.h"

#include "agent/collector.h"
#include "agent/node.h"
#include "agent/protocol-metrics.h"
#include "agent/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEY_SIZE 64
/* Engines, or memory regions, of one client. */
#define ITEMS_MAX 24
/* A process is searched less often for each so many descriptors, and every few sweeps if it seems idle. */
#define DESCRIPTORS_PER_SWEEP 64
#define PAUSE_MAX 10

/* Of two prefixes that start alike, the longer is first. */
typedef enum { CAPACITY, BUSY, TOTAL_CYCLES, CYCLES, FREQUENCY, RESIDENT, MEMORY, TOTAL, N_KEYS } Key;
static const char *const prefixes[N_KEYS] = {"engine-capacity-", "engine-",   "total-cycles-", "cycles-",
                                             "maxfreq-",         "resident-", "memory-",       "total-"};

typedef struct {
  char name[KEY_SIZE];
  unsigned known; /* A bit for each Key. */
  uint64_t values[N_KEYS];
  double share; /* Of the interval that an engine worked; negative if unknown. */
} Item;

typedef struct {
  char driver[KEY_SIZE], device[KEY_SIZE], id[KEY_SIZE];
  Item items[ITEMS_MAX];
  size_t item_count;
  EmAgentProcess *owner; /* NULL until this sweep has met it. */
} Client;

static struct {
  Client *clients;
  size_t count;
  int64_t time, elapsed;
  bool has_said_denied, has_said_silent;
} drm;

static const char *const folders[] = {"/dev/dri/", "/dev/accel/", NULL};

bool em_drm_exists(void) {
  bool exists = false;
  for (const char *const *folder = folders; *folder; folder++) {
    DIR *list = opendir(*folder);
    for (const struct dirent *entry; list && (entry = readdir(list));)
      exists |= entry->d_name[0] != '.';
    if (list)
      closedir(list);
  }
  return exists;
}

static Item *find_item(Client *client, const char *name) {
  for (size_t i = 0; i < client->item_count; i++)
    if (strcmp(client->items[i].name, name) == 0)
      return &client->items[i];
  return NULL;
}

static uint64_t parse_amount(const char *text) {
  static const struct {
    const char *name;
    uint64_t factor;
  } units[] = {{"KiB", 1 << 10}, {"MiB", 1 << 20}, {"KHz", 1000}, {"MHz", 1000000}};
  const uint64_t amount = em_procfs_take_number(&text);
  for (size_t i = 0; i < sizeof units / sizeof *units; i++)
    if (strstr(text, units[i].name))
      return amount * units[i].factor;
  return amount;
}

static void parse_pair(Client *client, const char *key, const char *value) {
  char *identity = strcmp(key, "driver") == 0      ? client->driver
                   : strcmp(key, "pdev") == 0      ? client->device
                   : strcmp(key, "client-id") == 0 ? client->id
                                                   : NULL;
  if (identity)
    snprintf(identity, KEY_SIZE, "%s", value);
  Key kind = 0;
  while (kind < N_KEYS && strncmp(key, prefixes[kind], strlen(prefixes[kind])) != 0)
    kind++;
  if (kind == N_KEYS)
    return;
  const char *name = key + strlen(prefixes[kind]);
  Item *item = find_item(client, name);
  if (!item && client->item_count < ITEMS_MAX)
    snprintf((item = &client->items[client->item_count++])->name, KEY_SIZE, "%s", name);
  if (item) {
    item->values[kind] = parse_amount(value);
    item->known |= 1U << kind;
  }
}

static void parse(Client *client, const char *text) {
  while ((text = strstr(text, "\ndrm-"))) {
    char key[KEY_SIZE], value[KEY_SIZE];
    if (sscanf(++text, "drm-%63[^:\n]:%*[ \t]%63[^\n]", key, value) == 2 ||
        sscanf(text, "drm-%63[^:\n]:%63[^\n]", key, value) == 2)
      parse_pair(client, key, value);
  }
}

static bool has(const Item *item, Key key) {
  return item->known >> key & 1;
}

/* A counter may fall for a while, and then the highest reading stands. `before` is NULL if the earlier
 * readings are unknown, and empty if they were zero. */
static void measure(Item *item, const Item *before) {
  static const Key counters[] = {BUSY, CYCLES, TOTAL_CYCLES};
  double growth[N_KEYS] = {0};
  item->share = -1;
  if (!before)
    return;
  for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
    const Key key = counters[i];
    if (item->values[key] < before->values[key])
      item->values[key] = before->values[key];
    growth[key] = (double)(item->values[key] - before->values[key]);
  }
  if (has(item, BUSY))
    item->share = growth[BUSY] / drm.elapsed;
  else if (has(item, CYCLES) && has(before, TOTAL_CYCLES) && growth[TOTAL_CYCLES] > 0)
    item->share = growth[CYCLES] / growth[TOTAL_CYCLES];
  else if (has(item, CYCLES) && item->values[FREQUENCY])
    item->share = growth[CYCLES] / item->values[FREQUENCY] * EM_NANOSECONDS / drm.elapsed;
  if (item->values[CAPACITY])
    item->share /= item->values[CAPACITY];
}

static bool is_same_device(const Client *one, const Client *other) {
  return strcmp(one->driver, other->driver) == 0 && strcmp(one->device, other->device) == 0;
}

/* `is_new` says that the process did not have the descriptor at the sweep before. */
static void read_client(EmAgentProcess *process, int fd, bool is_new) {
  char name[32];
  snprintf(name, sizeof name, "fdinfo/%d", fd);
  const char *text = em_procfs_read(process->pid, 0, name, NULL);
  Client client = {.owner = process};
  if (!text)
    return;
  parse(&client, text);
  /* NVIDIA's driver is silent here, and has nvidia-smi. */
  if (!client.item_count && strcmp(client.driver, "nvidia-drm") != 0 && !drm.has_said_silent) {
    em_send_verdict(EM_PART_GPU, EM_PART_LIMITED, EM_OBSTACLE_NO_DRM_USAGE, client.driver);
    drm.has_said_silent = true;
  }
  /* Without an id, the descriptors of a process cannot be told from copies of one. */
  if (!*client.id)
    snprintf(client.id, sizeof client.id, "of %d", process->pid);
  size_t at = 0;
  while (at < drm.count &&
         !(is_same_device(&drm.clients[at], &client) && !strcmp(drm.clients[at].id, client.id)))
    at++;
  Client *before = at < drm.count ? &drm.clients[at] : NULL;
  if (before && before->owner)
    return;
  for (Item *item = client.items; item < client.items + client.item_count; item++) {
    /* Some drivers leave out an engine until it is used. */
    const Item *earlier = before ? find_item(before, item->name) : NULL;
    measure(item, earlier ? earlier : before || is_new ? &(Item){0} : NULL);
    if (!before && item->share > 1) /* It had a life elsewhere. */
      item->share = -1;
  }
  if (!before)
    drm.clients = em_resize(drm.clients, ++drm.count, sizeof client);
  drm.clients[at] = client;
}

static bool is_due(EmAgentProcess *process) {
  const uint64_t *fields = process->fields;
  const uint64_t activity = fields[EM_FIELD_USER] + fields[EM_FIELD_SYSTEM] + fields[EM_FIELD_MINOR_FAULTS];
  EmGpuFiles *files = &process->gpu_files;
  files->age++;
  if (files->is_searched && files->age < PAUSE_MAX &&
      (activity == files->activity || files->age <= files->descriptors / DESCRIPTORS_PER_SWEEP))
    return false;
  files->activity = activity;
  return true;
}

static void read_process(EmAgentProcess *process, uint64_t last_sweep_ticks) {
  EmGpuFiles *files = &process->gpu_files;
  bool is_new = false;
  if (process->fields[EM_FIELD_VIRTUAL_BYTES] && is_due(process)) {
    is_new = last_sweep_ticks &&
             (files->is_searched ? files->age == 1 : process->fields[EM_FIELD_START] >= last_sweep_ticks);
    const int searched =
        em_procfs_find_descriptors(process->pid, folders, files->fds, EM_GPU_FILES_MAX, &files->count);
    if (searched < 0 && !drm.has_said_denied) {
      em_send_verdict(EM_PART_GPU, EM_PART_LIMITED, EM_OBSTACLE_OTHERS_GPU, "");
      drm.has_said_denied = true;
    }
    files->descriptors = searched < 0 ? 0 : searched;
    files->is_searched = true;
    files->age = 0;
  }
  for (size_t i = 0; i < files->count; i++)
    read_client(process, files->fds[i], is_new);
}

/* The busiest engine of a device, over the clients that one process has of it. Those follow `first`. */
static double busiest_share(const Client *first) {
  const Client *end = first;
  while (end < drm.clients + drm.count && end->owner == first->owner && is_same_device(end, first))
    end++;
  double busiest = -1;
  for (const Client *client = first; client < end; client++) {
    for (const Item *item = client->items; item < client->items + client->item_count; item++) {
      double sum = item->share;
      for (const Client *other = client + 1; sum >= 0 && other < end; other++) {
        const Item *same = find_item((Client *)other, item->name);
        sum += same && same->share > 0 ? same->share : 0;
      }
      busiest = sum > busiest ? sum : busiest;
    }
  }
  return busiest;
}

static void add_memory(const Client *client) {
  for (const Item *item = client->items; item < client->items + client->item_count; item++) {
    const Key key = has(item, RESIDENT) ? RESIDENT : has(item, MEMORY) ? MEMORY : TOTAL;
    if (has(item, key))
      em_agent_process_add_gpu(client->owner, EM_FIELD_GPU_BYTES, item->values[key]);
  }
}

/* Those that have closed go last. */
static int compare_clients(const void *a, const void *b) {
  const Client *one = a, *other = b;
  const int by_owner = (other->owner ? other->owner->pid : 0) - (one->owner ? one->owner->pid : 0);
  const int by_driver = strcmp(one->driver, other->driver);
  return by_owner ? by_owner : by_driver ? by_driver : strcmp(one->device, other->device);
}

void em_drm_read(EmTargets *targets, int64_t now) {
  const int64_t last = drm.time;
  drm.elapsed = now - last;
  drm.time = now;
  for (size_t i = targets->count; i-- > 0;)
    if (!targets->processes[i]->is_reaper)
      read_process(targets->processes[i], last / em_node_tick());
  if (drm.count)
    qsort(drm.clients, drm.count, sizeof(Client), compare_clients);
  while (drm.count && !drm.clients[drm.count - 1].owner)
    drm.count--;
  for (const Client *client = drm.clients; client < drm.clients + drm.count; client++) {
    const bool is_first = client == drm.clients || compare_clients(client - 1, client) != 0;
    const double share = is_first ? busiest_share(client) : -1;
    if (share >= 0)
      em_agent_process_add_gpu(client->owner, EM_FIELD_GPU_USE, (uint64_t)(share * EM_AGENT_WHOLE_GPU));
    add_memory(client);
  }
  for (size_t i = 0; i < drm.count; i++)
    drm.clients[i].owner = NULL;
}
