app_deps = [widgets_dep, tasks_dep, import_dep]
app_resources = gnome.compile_resources('app-resources', 'app.gresource.xml',
  c_name: 'em_app',
  source_dir: ['.', '../../data'],
)
app_lib = static_library('app',
  app_resources,
  'application.c',
  'document-view.c',
  'export-dialog.c',
  'fact-group.c',
  'info-page.c',
  'overview-page.c',
  'profile-page.c',
  'sidebar.c',
  'source.c',
  'state.c',
  'task-dialog.c',
  'timeline-page.c',
  'window.c',
  include_directories: includes,
  dependencies: app_deps,
)
app_dep = declare_dependency(link_with: app_lib, include_directories: includes, dependencies: app_deps)
