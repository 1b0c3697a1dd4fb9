cli_deps = [export_dep, live_dep, tasks_dep, import_dep]
subdir('top')
cli_lib = static_library('cli',
  top_sources,
  'chart.c',
  'cli.c',
  'diff.c',
  'export.c',
  'flame.c',
  'import.c',
  'info.c',
  'node.c',
  'print-table.c',
  'question.c',
  'record.c',
  'report.c',
  'sql.c',
  'task-info.c',
  'task.c',
  'tree.c',
  include_directories: includes,
  dependencies: cli_deps,
)
cli_dep = declare_dependency(link_with: cli_lib, include_directories: includes, dependencies: cli_deps)
