cli_deps = [import_dep, tasks_dep]
cli_lib = static_library('cli',
  'cli.c',
  'import.c',
  'record.c',
  'sql.c',
  'task.c',
  include_directories: includes,
  dependencies: cli_deps,
)
cli_dep = declare_dependency(link_with: cli_lib, include_directories: includes, dependencies: cli_deps)
