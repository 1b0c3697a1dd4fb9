tasks_deps = [import_dep]
tasks_lib = static_library('tasks',
  'connection.c',
  'library.c',
  'processes.c',
  'recorder.c',
  'settings.c',
  include_directories: includes,
  dependencies: tasks_deps,
)
tasks_dep = declare_dependency(link_with: tasks_lib, include_directories: includes, dependencies: tasks_deps)
