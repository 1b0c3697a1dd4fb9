#include "store/snapshot.h"

#include "base/error.h"

const EmGapWords em_gap_words[EM_N_GAPS] = {
    [EM_GAP_KERNEL_DENIED] = {"kernel_stack_denied",
                              N_("Only root may read a kernel stack; give the node elevation")},
    [EM_GAP_KERNEL_UNSUPPORTED] = {"kernel_stack_unsupported",
                                   N_("The kernel keeps no stack traces; it needs CONFIG_STACKTRACE")},
    [EM_GAP_USER_DENIED] =
        {"user_stack_denied",
         N_("This user may not trace the process, so its user stack is hidden; give the node elevation, or check kernel.yama.ptrace_scope")},
    [EM_GAP_EXITED] = {"thread_exited", N_("A thread exited before its user stack could be read")},
    [EM_GAP_MEMORY_LOCKED] =
        {"memory_locked",
         N_("The process’s memory could not be read in time, so the user stack is missing; the kernel stacks show what holds it")},
    [EM_GAP_UNINTERRUPTIBLE] =
        {"thread_uninterruptible",
         N_("A thread in uninterruptible sleep cannot be paused, so its user stack ends where more registers are needed")},
    [EM_GAP_SPARED] =
        {"thread_not_paused",
         N_("A thread was not paused, since that would disturb its system call, so its user stack ends where more registers are needed")},
    [EM_GAP_TRACED] =
        {"thread_traced",
         N_("A thread that a debugger or tracer holds cannot be paused, so its user stack is missing or cut short")},
    [EM_GAP_LATE] = {"thread_late",
                     N_("A thread did not pause in time, so its user stack is missing or cut short")},
    [EM_GAP_PROCESSOR] = {"stack_other_processor",
                          N_("User stacks of this kind of program cannot be unwound")},
    [EM_GAP_TOO_DEEP] =
        {"stack_too_deep",
         N_("A user stack is cut short, since a snapshot keeps 1 MB and 4,096 frames of each")},
    [EM_GAP_NO_RULE] =
        {"stack_no_unwind_info",
         N_("A user stack ends in code that has no unwind information; build it with -fasynchronous-unwind-tables")},
    [EM_GAP_NO_FILE] = {"stack_no_file",
                        N_("A user stack ends at a file that could not be read on the node")},
};

gboolean em_library_is_context(const char *library) {
  static const char *const all[] = {EM_CONTEXT_CGROUP, EM_CONTEXT_PROCESS, EM_CONTEXT_THREAD, EM_CONTEXT_NOTE,
                                    NULL};
  return library && *library == '[' && g_strv_contains(all, library);
}
