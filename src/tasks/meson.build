tasks_deps = [import_dep]
subdir('nodes')
tasks_lib = static_library('tasks',
  node_sources,
  'library.c',
  'recorder.c',
  'settings.c',
  include_directories: includes,
  dependencies: tasks_deps,
)
tasks_dep = declare_dependency(link_with: tasks_lib, include_directories: includes, dependencies: tasks_deps)
