tasks_deps = [import_dep]
subdir('devices')
subdir('nodes')
tasks_lib = static_library('tasks',
  device_sources,
  node_sources,
  'archive.c',
  'commands-openharmony.c',
  'commands.c',
  'library-database.c',
  'library-repair.c',
  'library.c',
  'meter.c',
  'notes.c',
  'options.c',
  'recorder.c',
  'settings-check.c',
  'settings.c',
  'task-lock.c',
  'task.c',
  'templates.c',
  include_directories: includes,
  dependencies: tasks_deps,
)
tasks_dep = declare_dependency(link_with: tasks_lib, include_directories: includes, dependencies: tasks_deps)
