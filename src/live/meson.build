live_deps = [analysis_dep, tasks_dep]
live_lib = static_library('live',
  'columns.c',
  'memory-tables.c',
  'reading.c',
  'session.c',
  'signals.c',
  'task-table.c',
  include_directories: includes,
  dependencies: live_deps,
)
live_dep = declare_dependency(link_with: live_lib, include_directories: includes, dependencies: live_deps)
