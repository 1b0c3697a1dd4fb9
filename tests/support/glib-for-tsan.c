/* Preloaded under ThreadSanitizer, which cannot see GLib's futexes: it tells of each hand-over between
 * threads. The tests' other children load it too, and have no sanitizer. */
#include <dlfcn.h>
#include <glib.h>

__attribute__((weak)) void __tsan_acquire(const volatile void *address);
__attribute__((weak)) void __tsan_release(const volatile void *address);

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define REAL(function)                                                                                       \
  ({                                                                                                         \
    static __typeof__(function) *real;                                                                       \
    real ? real : (real = NEXT(function));                                                                   \
  })

static void acquire(const volatile void *address) {
  if (__tsan_acquire)
    __tsan_acquire(address);
}

static void release(const volatile void *address) {
  if (__tsan_release)
    __tsan_release(address);
}

void g_mutex_lock(GMutex *mutex) {
  REAL(g_mutex_lock)(mutex);
  acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex) {
  const gboolean is_locked = REAL(g_mutex_trylock)(mutex);
  if (is_locked)
    acquire(mutex);
  return is_locked;
}

void g_mutex_unlock(GMutex *mutex) {
  release(mutex);
  REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex) {
  release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  acquire(mutex);
}

gboolean(g_once_init_enter)(volatile void *location) {
  const gboolean is_first = REAL(g_once_init_enter)(location);
  acquire(location);
  return is_first;
}

void(g_once_init_leave)(volatile void *location, gsize result) {
  release(location);
  REAL(g_once_init_leave)(location, result);
}

void g_async_queue_push(GAsyncQueue *queue, gpointer item) {
  release(queue);
  REAL(g_async_queue_push)(queue, item);
}

gpointer g_async_queue_pop(GAsyncQueue *queue) {
  gpointer item = REAL(g_async_queue_pop)(queue);
  acquire(queue);
  return item;
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout) {
  gpointer item = REAL(g_async_queue_timeout_pop)(queue, timeout);
  acquire(queue);
  return item;
}

/* A job follows its push, and the pool's end follows all jobs. Jobs do not follow one another. */
typedef struct {
  GFunc run;
  gpointer data;
  char pushed, done;
} Pool;

static void run_job(gpointer job, gpointer data) {
  Pool *pool = data;
  acquire(&pool->pushed);
  pool->run(job, pool->data);
  release(&pool->done);
}

GThreadPool *g_thread_pool_new(GFunc run, gpointer data, gint threads, gboolean is_exclusive,
                               GError **error) {
  Pool *pool = g_new(Pool, 1);
  *pool = (Pool){run, data};
  return REAL(g_thread_pool_new)(run_job, pool, threads, is_exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer job, GError **error) {
  release(&((Pool *)pool->user_data)->pushed);
  return REAL(g_thread_pool_push)(pool, job, error);
}

void g_thread_pool_free(GThreadPool *threads, gboolean drops_jobs, gboolean waits) {
  Pool *pool = threads->user_data;
  REAL(g_thread_pool_free)(threads, drops_jobs, waits);
  acquire(&pool->done);
}

typedef struct {
  GSourceFunc run;
  gpointer data;
  GDestroyNotify clear;
} Idle;

static gboolean run_idle(gpointer data) {
  const Idle *idle = data;
  acquire(idle);
  return idle->run(idle->data);
}

static void clear_idle(gpointer data) {
  const Idle *idle = data;
  if (idle->clear)
    idle->clear(idle->data);
}

guint g_idle_add_full(gint priority, GSourceFunc run, gpointer data, GDestroyNotify clear) {
  Idle *idle = g_new(Idle, 1);
  *idle = (Idle){run, data, clear};
  release(idle);
  return REAL(g_idle_add_full)(priority, run_idle, idle, clear_idle);
}
